from django.http import HttpResponse
from django.shortcuts import redirect

from classifier import access
from classifier.models import Role
from classifier.services.data import labels
from classifier.web.datasets.forms import RenameForm
from classifier.web.datasets.notices import announce
from classifier.web.pages import Request, page, posted, refusals_on


def manage(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    form = RenameForm(dataset, **posted(request))
    if form.is_valid():
        data = form.cleaned_data
        with refusals_on(form):
            change = labels.rename(dataset, data["labels"], data["into"] or data["name"], user=request.user)
            announce(request, change)
            return redirect("dataset" if data["into"] else "dataset_labels", pk)
    return page(
        request,
        "datasets/labels.html",
        dataset=dataset,
        form=form,
        labels=sorted(dataset.labels.in_use(), key=lambda label: label.name.casefold()),
        ticked=request.POST.getlist("labels"),
    )
