from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.columns import KIND_CHOICES
from classifier.errors import Refusal
from classifier.models import Role, Stage
from classifier.services.data import column_edits, datasets, large_changes
from classifier.services.data.questions import questions
from classifier.services.operations import deletion
from classifier.web.datasets.forms import ColumnForm, DeletionForm, DescriptionForm, KindForm, valid
from classifier.web.datasets.notices import announce, lead_on
from classifier.web.pages import Request, page, posted, refusals_on


def describe(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    form = DescriptionForm(
        initial={"name": dataset.name, "description": dataset.description}, **posted(request)
    )
    if form.is_valid():
        with refusals_on(form):
            datasets.describe(dataset, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("dataset_settings", pk)
    stray = column_edits.stray_label_column(dataset)
    return page(
        request, "datasets/settings.html", dataset=dataset, form=form, kinds=KIND_CHOICES, stray=stray
    )


@require_POST
def change_kind(request: Request, pk: int, index: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    if index >= len(dataset.columns):
        raise Http404
    data = valid(KindForm(request.POST))
    try:
        change = large_changes.ChangeKind(index, data["kind"], data["decimal"] or ".")
        return lead_on(
            request, large_changes.make(dataset, change, user=request.user), "dataset_settings", pk
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("dataset_settings", pk)


@require_POST
def edit_column(request: Request, pk: int, index: int | None = None) -> HttpResponse:
    """With no index, it is the label's column."""
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    data = valid(ColumnForm(request.POST))
    try:
        if data["remove"] and index is not None:
            change = column_edits.remove(dataset, index, user=request.user)
        elif data["take_labels"] and index is not None:
            made = large_changes.make(dataset, large_changes.TakeLabels(index), user=request.user)
            return lead_on(request, made, "dataset_settings", pk)
        elif index is None:
            change = questions.rename(dataset.first_question, data["name"], user=request.user)
        else:
            change = column_edits.rename(dataset, index, data["name"], user=request.user)
        announce(request, change)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("dataset_settings", pk)


def delete(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    form = DeletionForm(dataset, **posted(request))
    if form.is_valid():
        deletion.delete_dataset(dataset)
        messages.success(request, f"Deleted the dataset “{dataset}”.")
        return redirect(dataset.team)
    kept = Count("versions", filter=Q(versions__stage=Stage.READY))
    models = dataset.classifiers.ready().annotate(version_count=kept).order_by("name")
    return page(
        request,
        "datasets/delete.html",
        dataset=dataset,
        form=form,
        models=models,
        downloads=deletion.downloads_of(dataset),
    )
