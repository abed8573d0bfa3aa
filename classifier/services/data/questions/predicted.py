"""Picking examples by what a version predicted for them."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import Exists, OuterRef, Q

from classifier.bayes import formulas
from classifier.errors import Conflict
from classifier.models import Prediction, PredictionSet, Question
from classifier.models.datasets import ExampleQuerySet
from classifier.models.questions import encode_keys
from classifier.services.data import label_book

Outcome = Literal["any", "answer", "no_label", "cannot_tell"]
Sureness = Literal["", "99", "90", "70", "under_90", "under_70", "unfamiliar"]

# With any other status, the version had a tie or nothing to go on.
ANSWERING_STATUSES = (formulas.OK, formulas.UNSURE)
HAS_ANSWER = Q(status__in=ANSWERING_STATUSES)
# The probability of an answer means little for a text that is unlike the version's examples.
_RELIABLE = HAS_ANSWER & (Q(familiar=True) | Q(familiar=None))
SURENESS: dict[Sureness, Q] = {
    "": Q(),
    "99": _RELIABLE & Q(confidence__gte=0.99),
    "90": _RELIABLE & Q(confidence__gte=0.9),
    "70": _RELIABLE & Q(confidence__gte=0.7),
    "under_90": _RELIABLE & Q(confidence__lt=0.9),
    "under_70": _RELIABLE & Q(confidence__lt=0.7),
    "unfamiliar": HAS_ANSWER & Q(familiar=False),
}
_OUTCOMES: dict[Outcome, Q] = {
    "any": Q(),
    "answer": HAS_ANSWER,
    "no_label": HAS_ANSWER & Q(keys=encode_keys([])),
    "cannot_tell": ~HAS_ANSWER,
}
GONE = "The model has been retrained, and the predictions that you saw are gone. Nothing was changed."


@dataclass(frozen=True)
class Predicted:
    """The unanswered examples with such a prediction in one set. `set`, `question` and `label` are keys."""

    set: int
    question: int
    outcome: Outcome = "any"
    label: int | None = None
    sure: Sureness = ""

    def narrow(self, examples: ExampleQuerySet) -> ExampleQuerySet:
        """Keep those of the examples that are meant."""
        question = Question.objects.get(pk=self.question)
        rows = Prediction.objects.filter(_OUTCOMES[self.outcome], SURENESS[self.sure], set=self.set)
        if self.label is not None:
            keys = [encode_keys([pk]) for pk in label_book.read(question).ids(self.label)]
            has_it = Q(Q(pk__in=[]), *(Q(keys__contains=key) for key in keys), _connector=Q.OR)
            rows = rows.filter(HAS_ANSWER, has_it)
        return examples.unanswered(question).filter(Exists(rows.filter(number=OuterRef("number"))))

    def require_kept(self) -> None:
        """Refuse a change once the set is being removed, as only some of its examples would be found."""
        if not PredictionSet.objects.usable().filter(pk=self.set).exists():
            raise Conflict(GONE)
