from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.columns import KIND_CHOICES
from classifier.errors import Refusal
from classifier.models import Dataset, Role
from classifier.services.data import column_edits, datasets, large_changes
from classifier.services.operations import deletion
from classifier.services.projects import projects
from classifier.web.datasets.forms import ColumnForm, DescriptionForm, KindForm, valid
from classifier.web.datasets.notices import announce, lead_on
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.projects.forms import DeletionForm, NewQuestionForm

NEW_QUESTION_IDS = "question_%s"


def describe(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    form = _description_form(dataset, **posted(request))
    if form.is_valid():
        with refusals_on(form):
            datasets.describe(dataset, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("dataset_settings", pk)
    return settings_page(request, dataset, description=form)


def settings_page(
    request: Request,
    dataset: Dataset,
    *,
    description: DescriptionForm | None = None,
    new_question: NewQuestionForm | None = None,
) -> HttpResponse:
    """The page, with whichever of its forms was posted."""
    return page(
        request,
        "datasets/settings.html",
        dataset=dataset,
        project=projects.of_dataset(dataset),
        form=description or _description_form(dataset),
        new_question=new_question or NewQuestionForm(auto_id=NEW_QUESTION_IDS),
        kinds=KIND_CHOICES,
        stray=column_edits.stray_label_column(dataset),
    )


def _description_form(dataset: Dataset, **sent: Any) -> DescriptionForm:
    return DescriptionForm(initial={"name": dataset.name, "description": dataset.description}, **sent)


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
def edit_column(request: Request, pk: int, index: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    data = valid(ColumnForm(request.POST))
    try:
        if data["remove"]:
            change = column_edits.remove(dataset, index, user=request.user)
        elif data["take_labels"]:
            made = large_changes.make(dataset, large_changes.TakeLabels(index), user=request.user)
            return lead_on(request, made, "dataset_settings", pk)
        else:
            change = column_edits.rename(dataset, index, data["name"], user=request.user)
        announce(request, change)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("dataset_settings", pk)


def delete(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    form = DeletionForm(dataset.name, **posted(request))
    if form.is_valid():
        deletion.delete_dataset(dataset)
        messages.success(request, f"Deleted the project “{dataset}”.")
        return redirect(dataset.team)
    return page(
        request,
        "datasets/delete.html",
        dataset=dataset,
        form=form,
        project=projects.of_dataset(dataset),
        trained=dataset.classifiers.ready().exclude(live=None).order_by("pk"),  # of removed questions too
        downloads=deletion.downloads_of(dataset),
    )
