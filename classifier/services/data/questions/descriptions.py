"""Describing a label in a line, for labellers to read and for a model to start from.

A label with no description of its own has that of one that it succeeded, so renames and merges copy nothing.
A change keeps its edits in `details["descriptions"]`, each as [label, before, after].
"""

from collections.abc import Mapping

from django.db import transaction

from classifier.errors import Conflict, Refusal
from classifier.models import Change, Label, Question, User
from classifier.models.questions import DESCRIPTION_LENGTH
from classifier.services import cleaning
from classifier.services.data import label_book, revisions
from classifier.services.data.label_book import LabelBook


def of_labels(book: LabelBook) -> dict[Label, str]:
    """Give the description of each label that is offered, which may be blank."""
    return {label: _description(book, label) for label in book.offered()}


def listed(question: Question) -> list[tuple[Label, str]]:
    """List the labels that have a description, each with it."""
    return [(label, text) for label, text in of_labels(label_book.read(question)).items() if text]


def by_name(question: Question) -> dict[str, str]:
    """Give the descriptions that are not blank, by their labels' names."""
    return {label.name: text for label, text in listed(question)}


@transaction.atomic
def describe(question: Question, typed: Mapping[int, str], *, user: User | None = None) -> None:
    """Describe the labels with these ids, whatever they are called by now. A blank removes a description."""
    revisions.lock(question.dataset)
    book = label_book.read(question)
    if not typed.keys() <= book.rows.keys():
        raise Refusal(f"“{question}” has no such label.")
    lines = {pk: _clean(text) for pk, text in typed.items()}
    edited = {
        pk: line for pk, line in lines.items() if line != _description(book, book.follow(book.rows[pk]))
    }
    if not edited:
        return
    summary = f"Described {revisions.counted(len(edited), 'label')}"
    with revisions.change(question.dataset, Change.Kind.QUESTIONS, summary, user=user) as change:
        change.question = question
        _store(
            {same: line for pk, line in edited.items() for same in _under_any_name(book, book.rows[pk])},
            change,
        )


def reverse(undone: Change, change: Change) -> None:
    """Take back a change's descriptions. Hold the dataset's lock."""
    edits = undone.details["descriptions"]
    labels = Label.objects.in_bulk([pk for pk, _, _ in edits])
    if any(labels[pk].description != after for pk, _, after in edits):
        raise Conflict("Nothing was undone: a label has been described again since. Undo that first.")
    _store({pk: before for pk, before, _ in edits}, change)


def _store(lines: Mapping[int, str | None], change: Change) -> None:
    labels = list(Label.objects.filter(pk__in=lines))
    change.details["descriptions"] = [[label.pk, label.description, lines[label.pk]] for label in labels]
    for label in labels:
        label.description = lines[label.pk]
    Label.objects.bulk_update(labels, ["description"])


def _clean(typed: str) -> str:
    line = " ".join(cleaning.storable(typed).split())
    if len(line) > DESCRIPTION_LENGTH:
        raise Refusal(f"A description can have at most {DESCRIPTION_LENGTH} characters.", field="description")
    if line and not any(map(str.isalnum, line)):
        raise Refusal("A description needs a word or two.", field="description")
    return line


def _description(book: LabelBook, label: Label) -> str:
    own = _under_any_name(book, label)
    for pk in [label.pk, *own, *book.ids(label.pk)]:
        if (text := book.rows[pk].description) is not None:
            return text
    return ""


def _under_any_name(book: LabelBook, label: Label) -> list[int]:
    """A renamed label keeps its colour, which tells it from those that were merged into it."""
    return [pk for pk in book.ids(label.pk) if book.rows[pk].colour == label.colour]
