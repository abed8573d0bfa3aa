"""Tags for showing what a question's main model predicts for the examples that have no answer."""

from dataclasses import dataclass
from typing import Any

from django import template

from classifier.models import Example, Prediction, Question
from classifier.models.questions import decode_keys
from classifier.services.data.questions import answers
from classifier.services.data.questions.predicted import ANSWERING_STATUSES
from classifier.templatetags.datasets import questions_of
from classifier.web.datasets.pile import Pile, piles_of

register = template.Library()


@dataclass(frozen=True)
class Shown:
    """A prediction, with its labels as they are called today."""

    pile: Pile
    stored: Prediction

    @property
    def has_answer(self) -> bool:
        return self.stored.status in ANSWERING_STATUSES

    @property
    def names(self) -> tuple[str, ...]:
        names = {self.pile.book.name(pk) for pk in decode_keys(self.stored.keys)}
        return tuple(sorted(filter(None, names)))


@register.simple_tag(takes_context=True)
def predictions_in(context: Any, example: Example) -> dict[Question, Shown]:
    """The predictions for an example's unanswered questions. A table's are all read with its first row's."""
    request = context["request"]
    piles = piles_of(request, questions_of(context, context["dataset"]))
    by_set = {pile.predictions.pk: pile for pile in piles.values() if pile.predictions}
    if not hasattr(request, "predictions"):
        numbers = [each.number for each in (context["found"].examples if "found" in context else [example])]
        rows = Prediction.objects.filter(set__in=by_set, number__in=numbers).defer("probabilities")
        request.predictions = {(row.set_id, row.number): row for row in rows}
    return {
        pile.question: Shown(pile, request.predictions[key, example.number])
        for key, pile in by_set.items()
        if (key, example.number) in request.predictions and answers.stored_in(example, pile.question) is None
    }


@register.filter
def for_question(predictions: dict[Question, Shown], question: Question) -> Shown | None:
    return predictions.get(question)


@register.filter
def as_posted(predictions: dict[Question, Shown]) -> str:
    """What a ticked row sends, so that what is accepted is what it shows."""
    return " ".join(f"{key.pk}={each.stored.keys}" for key, each in predictions.items() if each.has_answer)


@register.filter
def accepted_predictions(question: Question) -> int:
    return answers.count_predicted(question)
