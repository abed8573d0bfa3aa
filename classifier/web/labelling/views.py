"""The labelling queue. A POST does one thing and claims the next example; a GET shows what is held."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from classifier import access
from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Example, Role, User
from classifier.models.questions import LABEL_LENGTH
from classifier.services.data import history, label_book, labels
from classifier.services.review import labelling, suggestions
from classifier.web.calculations.summary import summarise
from classifier.web.datasets.forms import Whole, valid
from classifier.web.labelling import choices
from classifier.web.pages import Request, page


class StepForm(forms.Form):
    """A button's name says what to do. With none of them, the step only claims an example."""

    seen = Whole(required=False)
    label = Whole(required=False)
    typed = forms.CharField(label="Label", required=False, max_length=LABEL_LENGTH)
    skip = forms.BooleanField(required=False)
    undo = Whole(required=False)
    bring_back = forms.BooleanField(required=False)


def queue(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.LABELLER)
    models = list(suggestions.models_of(dataset))
    adviser = chosen(models, request.GET.get("model"))
    if request.method != "POST":
        return show(request, dataset, models, adviser)
    try:
        if remark := step(dataset, request.user, valid(StepForm(request.POST))):
            messages.info(request, remark)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    in_order = request.GET.get("model") == "none"
    labelling.take_next(dataset, request.user, adviser.live if adviser else None, in_order=in_order)
    return redirect(request.get_full_path())


def chosen(models: list[Classifier], key: str | None) -> Classifier | None:
    if key == "none" or not models:
        return None
    return next((model for model in models if str(model.pk) == key), models[0])


def step(dataset: Dataset, user: User, data: dict[str, Any]) -> str | None:
    """Do what the button asks, and give anything that the person should be told."""
    if data["bring_back"]:
        labelling.bring_back_skipped(dataset, user)
    elif data["undo"]:
        own = history.changes(dataset).filter(user=user, kind="relabel")
        labelling.take_back(get_object_or_404(own, revision=data["undo"]), user)
    elif data["seen"]:
        seen = get_object_or_404(Example, pk=data["seen"], dataset=dataset)
        if data["skip"]:
            labelling.skip(dataset, user, seen.number)
            return None
        labelled = labelling.give_label(seen, label_in(dataset, data), user=user)
        if labelled.cells_json != seen.cells_json:
            return f"Example {seen.number} has your label, and an edit made while you read it."
    return None


def label_in(dataset: Dataset, data: dict[str, Any]) -> str:
    if data["label"]:
        label = get_object_or_404(dataset.labels, pk=data["label"])
        if not label.is_offered:
            raise Refusal(f"“{label}” has just been renamed, merged or emptied. Choose again.")
        return label.name
    if name := labels.resolve_typed(dataset, data["typed"]):
        return name
    raise Refusal("Choose a label, or type one.")


def show(
    request: Request, dataset: Dataset, models: list[Classifier], adviser: Classifier | None
) -> HttpResponse:
    example = labelling.held(dataset, request.user)
    version = adviser.live if adviser else None
    summary = summarise(version, example.cells, example) if example and version else None
    book = label_book.read(dataset)
    offered = book.offered()
    today = book.names_for(version) if version else {}
    return page(
        request,
        "labelling/queue.html",
        partial="queue",
        dataset=dataset,
        example=example,
        models=models,
        adviser=adviser,
        in_order=request.GET.get("model") == "none" or labelling.is_a_handful(dataset),
        summary=summary,
        suggested=choices.suggested(offered, summary, today),
        choices=choices.offer(offered, summary, today),
        last=labelling.last_labelled(dataset, request.user),
        skipped=labelling.skipped(dataset, request.user),
        any_waiting=example or labelling.waiting(dataset, request.user).first(),
    )
