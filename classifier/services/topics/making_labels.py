"""Turning topics into labels, as one change. Only the texts that a person saw and left ticked get them."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from classifier.errors import Conflict, Refusal
from classifier.models import Change, Dataset, Example, Origin, Question, TopicTree, User
from classifier.services.data import column_kinds, label_book, labels, revisions
from classifier.services.data.questions import answering, answers, questions
from classifier.services.topics import editing

Wanted = Sequence[
    tuple[str, Sequence[int]]
]  # a label's name, and the keys of the rows that were shown for it


@transaction.atomic
def make(tree: TopicTree, question: Question | str, wanted: Wanted, *, user: User | None) -> Change:
    """Give the rows their labels, under a question or a new one of this name. Two topics may share a label.

    A text that was edited, deleted or answered since it was shown is left alone.
    """
    dataset = tree.dataset
    assert dataset
    if not wanted:
        raise Refusal("Tick at least one text.")
    kind = Change.Kind.QUESTIONS if isinstance(question, str) else Change.Kind.RELABEL
    with revisions.change(dataset, kind, "", user=user) as change:
        editing.lock(tree)
        if isinstance(question, str):
            column_kinds.require_no_import(dataset)
            question = questions.create(change, question, several=False)
        answering.require_asked(dataset, [question])
        names = labels.spell(label_book.read(question), [name for name, _ in wanted])
        given: dict[Example, str] = {}
        for name, (_, keys) in zip(names, wanted, strict=True):
            if name is None:
                raise Refusal("Each label needs a name.")
            given |= dict.fromkeys(_still_open(dataset, question, name, keys), name)
        _write(change, question, given)
        change.question = question
        made = revisions.counted(len(set(given.values())), "label")
        change.summary = f"Gave {made} from topics to {revisions.counted(len(given))}"
        if len(dataset.shown_questions) > 1:
            change.summary += f" ({question})"
    TopicTree.objects.filter(pk=tree.pk).update(labelled_in=change.revision)
    return change


def last_change(tree: TopicTree) -> Change | None:
    """The making of labels, if that was the last thing done with these topics and it has not been undone."""
    changes = Change.objects.filter(dataset=tree.dataset_id, revision=tree.labelled_in or 0, undone_by=None)
    return changes.select_related("question").first()


def _still_open(dataset: Dataset, question: Question, name: str, keys: Sequence[int]) -> list[Example]:
    """The live rows of these, where they read as they did and still have no answer."""
    seen = dict(Example.objects.filter(dataset=dataset, pk__in=keys).values_list("number", "cells_json"))
    reader = answers.Reader(question)
    rows = [
        row
        for row in Example.objects.live(dataset).filter(number__in=seen)
        if row.cells_json == seen[row.number] and reader.answer(row) is None
    ]
    if not rows:
        raise Conflict(
            f"Nothing was changed: every text for “{name}” has been labelled, edited or deleted meanwhile."
        )
    return rows


def _write(change: Change, question: Question, given: Mapping[Example, str]) -> None:
    writer = answering.Writer()
    Example.objects.filter(pk__in=[row.pk for row in given]).update(retired=change.revision)
    Example.objects.bulk_create(
        Example(
            dataset=change.dataset,
            number=row.number,
            cells_json=row.cells_json,
            written_json=row.written_json,
            added=change.revision,
            **writer.fields({question: [name]}, Origin.ACCEPTED, row),
            **row.source,
        )
        for row, name in given.items()
    )
