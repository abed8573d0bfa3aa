"""Describing a question's labels, each in a line."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from classifier import access
from classifier.errors import Refusal
from classifier.models import Label, Question, Role
from classifier.models.questions import DESCRIPTION_LENGTH
from classifier.services.classifiers import training
from classifier.services.classifiers.piles import sources
from classifier.services.data import label_book
from classifier.services.data.questions import descriptions
from classifier.services.projects import trainings
from classifier.web.datasets.addressed import question_in_view
from classifier.web.pages import Request, page, posted, refusals_on


class DescriptionsForm(forms.Form):
    """A line for each label. Only the lines that were edited are saved, so a colleague's edits stand."""

    def __init__(self, question: Question, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        book = label_book.read(question)
        described = descriptions.of_labels(book)
        self.labels = list(described)
        if self.is_bound:  # the lines that were shown, even if a label has since been renamed
            self.labels = [label for label in book.rows.values() if _field_name(label) in self.data]
        for label in self.labels:
            self.fields[_field_name(label)] = forms.CharField(
                required=False,
                max_length=DESCRIPTION_LENGTH,
                initial=described.get(label, ""),
                show_hidden_initial=True,
                widget=forms.TextInput({"dir": "auto", "autocomplete": "off"}),
            )

    def lines(self) -> list[tuple[Label, forms.BoundField]]:
        return [(label, self[_field_name(label)]) for label in self.labels]

    def edited(self) -> dict[int, str]:
        """What was typed anew, by the label's id."""
        changed = [label for label in self.labels if _field_name(label) in self.changed_data]
        return {label.pk: self.cleaned_data[_field_name(label)] for label in changed}


def _field_name(label: Label) -> str:
    return f"description{label.pk}"


def describe(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    question = question_in_view(request, dataset)
    form = DescriptionsForm(question, **posted(request))
    if form.is_valid():
        with refusals_on(form):
            descriptions.describe(question, form.edited(), user=request.user)
            messages.success(request, "The descriptions are saved.")
            if "train" in request.POST:
                return _train(request, question)
            return redirect(request.get_full_path())
    return page(
        request,
        "datasets/descriptions.html",
        dataset=dataset,
        question=question,
        form=form,
        obstacle=sources.obstacle(question),
    )


def _train(request: Request, question: Question) -> HttpResponse:
    try:
        name = trainings.model_name(question)
        return redirect(training.start(question.dataset, question=question, name=name, user=request.user))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(request.get_full_path())
