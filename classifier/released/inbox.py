"""The released functions of the inbox, from when it hung off the public form."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from django.db.models import QuerySet

from classifier.columns import Cells
from classifier.models import PublicForm, Submission
from classifier.services.data import label_book
from classifier.services.intake import inbox_exports, trays


def tray(form: PublicForm, name: str, label: str | None = None) -> QuerySet[Submission]:
    """The messages in a tray of the form's model, newest first."""
    selection = trays.Selection(name, label if name == Submission.Tray.SORTED else None)
    return selection.messages(form.classifier, label_book.read(form.classifier))


def offered(submission: Submission, ranked: Sequence[str]) -> list[str]:
    """The labels to choose from, by today's names: the predicted one, then those `ranked`, then the rest."""
    book = label_book.read(submission.classifier)
    today = book.names_for(submission.version) if submission.version else {}
    in_use = [label.name for label in book.offered()]
    likeliest = [name for name in (today.get(old, old) for old in ranked) if name in in_use]
    predicted = book.name(submission.predicted_label_id)
    return list(dict.fromkeys(filter(None, [predicted, *likeliest, *in_use])))


def export(form: PublicForm, submissions: QuerySet[Submission], file: BinaryIO, format: str) -> None:
    """Write some of the messages of the form's model to a file."""
    inbox_exports.write(form.classifier, submissions, file, format)


def rows(submissions: QuerySet[Submission], names: list[str]) -> Iterator[Cells]:
    """A row for each of one inbox's messages: the facts about it, then what was sent under `names`."""
    if first := submissions.first():
        ids = list(submissions.order_by("pk").values_list("pk", flat=True))
        for row in inbox_exports.rows_of(first.classifier, ids, names):
            yield row[: -len(inbox_exports.AFTER)]
