from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Role
from classifier.services.data import labels, large_changes
from classifier.web.datasets.forms import NewLabelForm, RenameForm, WithdrawalForm, valid
from classifier.web.datasets.notices import lead_on
from classifier.web.pages import Request, page, posted, refusals_on


def manage(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    form = RenameForm(dataset, **posted(request))
    if form.is_valid():
        data = form.cleaned_data
        with refusals_on(form):
            chosen = dataset.labels.current().filter(name__in=data["labels"]).values_list("pk", flat=True)
            rename = large_changes.Rename(tuple(chosen), data["into"] or data["name"])
            made = large_changes.make(dataset, rename, user=request.user)
            return lead_on(request, made, "dataset" if data["into"] else "dataset_labels", pk)
    return page(
        request,
        "datasets/labels.html",
        dataset=dataset,
        form=form,
        new_label=NewLabelForm(),
        labels=sorted(dataset.labels.offered(), key=lambda label: label.name.casefold()),
        ticked=request.POST.getlist("labels"),
    )


@require_POST
def offer(request: Request, pk: int) -> HttpResponse:
    """Add a label that has no examples yet, or take one away again."""
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    try:
        if "withdraw" in request.POST:
            label = get_object_or_404(dataset.labels, pk=valid(WithdrawalForm(request.POST))["withdraw"])
            labels.withdraw(label)
            messages.success(request, f"“{label}” is not offered any more.")
        else:
            label = labels.obtain(dataset, valid(NewLabelForm(request.POST))["new"], declare=True)
            messages.success(request, f"“{label}” is one of the labels.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("dataset_labels", pk)
