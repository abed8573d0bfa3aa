"""How many examples have each predicted label."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from classifier.models import Label, Prediction
from classifier.models.questions import decode_keys
from classifier.services.data.label_book import LabelBook
from classifier.services.data.questions.predicted import HAS_ANSWER, SURENESS, Predicted, Sureness


@dataclass(frozen=True)
class Totals:
    """`predicted` counts them all, and the rest only those that are as sure as was asked.

    `labels` is under today's labels, commonest first. `answered` counts an example once, whatever it has.
    """

    predicted: int
    answered: int
    labels: list[tuple[Label, int]]
    no_label: int
    cannot_tell: int

    def size_of(self, sought: Predicted, book: LabelBook) -> int:
        """How many a filter finds, if these totals were counted for its `sure`."""
        if sought.label is not None:
            return next((size for label, size in self.labels if book.same(label.pk, sought.label)), 0)
        sizes = {"answer": self.answered, "no_label": self.no_label, "cannot_tell": self.cannot_tell}
        return sizes.get(sought.outcome, self.answered + self.cannot_tell)


def count(predictions: QuerySet[Prediction], book: LabelBook, sure: Sureness = "") -> Totals:
    """Count the predictions in one query."""
    groups = predictions.values_list("keys").annotate(
        size=Count("pk"), answered=Count("pk", filter=Q(HAS_ANSWER, SURENESS[sure]))
    )
    sizes: Counter[Label] = Counter()
    predicted = answered = no_label = 0
    for keys, size, with_answer in groups:
        labels = {label for pk in decode_keys(keys) if (label := book.current(pk))}
        sizes.update(dict.fromkeys(labels, with_answer))
        predicted += size
        answered += with_answer
        no_label += 0 if labels else with_answer
    in_order = sorted((+sizes).items(), key=lambda each: (-each[1], each[0].name))
    return Totals(predicted, answered, in_order, no_label, 0 if sure else predicted - answered)
