"""Publishing a model's form, and taking in what visitors send."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.models import Classifier, PublicForm, Stage, Submission
from classifier.models.submissions import new_key
from classifier.services import cells, cleaning
from classifier.services.serving import classifying

MOST_OPTIONS = 50
WITH_A_LEADER = ("ok", "unsure")

log = logging.getLogger(__name__)


def columns(classifier: Classifier) -> list[Column]:
    """The form's inputs: the live version's features or, while there is none, the dataset's."""
    source = classifier.live.model if classifier.live else classifier.dataset
    return [column for column in (source.columns if source else ()) if column.is_feature]


def known_values(classifier: Classifier, column: Column) -> list[str]:
    """A category's values, if they are few enough to list. The editor decides whether visitors see them."""
    if classifier.live is None:
        return []
    rows = classifier.live.word_counts.filter(column=classifier.live.model.columns.index(column))
    values = list(rows.order_by("word").values_list("word", flat=True)[: MOST_OPTIONS + 1])
    return values if len(values) <= MOST_OPTIONS else []


def publish(classifier: Classifier, **fields: Any) -> PublicForm:
    return PublicForm.objects.update_or_create(classifier=classifier, defaults=fields)[0]


def set_open(form: PublicForm, is_open: bool) -> None:
    form.is_open = is_open
    form.save(update_fields=["is_open"])


def change_address(form: PublicForm) -> None:
    form.key = new_key()
    form.save(update_fields=["key"])


def submit(form: PublicForm, values: Mapping[str, str]) -> Submission:
    """Stored first and classified second. Whatever is not a column is kept as an extra."""
    fields = {
        column.name: cells.clean(column, values.get(column.name)) for column in columns(form.classifier)
    }
    extras = {
        cleaning.storable(name): cleaning.storable(text)
        for name, text in values.items()
        if name not in fields
    }
    if not any(fields.values()):
        raise Refusal(
            f"Please fill in {' or '.join(f'“{name}”' for name in list(fields)[:5]) or 'the form'}."
        )
    submission = form.submissions.create(fields=filled(fields), extras=filled(extras))
    try_to_classify(submission)
    return submission


def filled(values: Mapping[str, str | None]) -> dict[str, str]:
    return {name: text for name, text in values.items() if text and text.strip()}


def cells_of(submission: Submission, wanted: Sequence[Column]) -> Cells:
    """A value that does not fit a column whose kind has since changed is blank here, but stays stored."""
    values = submission.extras | submission.fields

    def fitted(column: Column) -> str | None:
        try:
            return cells.clean(column, values.get(column.name))
        except Refusal:
            return None

    return [fitted(column) for column in wanted]


def try_to_classify(submission: Submission) -> None:
    """Whatever goes wrong, the sender is thanked: the submission waits for `classify_waiting`."""
    classifier = submission.form.classifier
    if (version := classifier.live) is None:
        return
    try:
        row = cells_of(submission, version.model.columns)
        answer = classifying.calculate(version, row, threshold=classifier.threshold)
        leader = answer.label if answer.status in WITH_A_LEADER else None
        submission.version, submission.status, submission.predicted = version, answer.status, leader
        submission.probability = answer.probabilities[leader] if leader else None
        submission.save(update_fields=["version", "status", "predicted", "probability"])
    except Exception as error:
        log.error("Submission %s could not be classified yet: %s", submission.pk, type(error).__name__)


def classify_waiting() -> None:
    waiting = Submission.objects.filter(status=Submission.WAITING, form__classifier__live__stage=Stage.READY)
    for submission in waiting.prefetch_related("form__classifier__live").order_by("-pk")[:500]:
        try_to_classify(submission)
