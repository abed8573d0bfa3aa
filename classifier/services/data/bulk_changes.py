"""Relabelling or deleting many examples as one revision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from django.db.models import Case, CharField, Q, Value, When

from classifier.errors import Conflict, Refusal
from classifier.models import Change, Dataset, Example, Origin, Question, User
from classifier.models.datasets import ACCEPTED_ORIGINS, ExampleQuerySet
from classifier.services import cleaning
from classifier.services.background.attempts import Attempt
from classifier.services.data import drafts, examples, label_book, revisions
from classifier.services.data.drafts import Batch
from classifier.services.data.questions import answering, answers
from classifier.services.data.searching import Search

How = Literal["set", "add", "remove", "none"]


@dataclass(frozen=True)
class Ticked:
    """Rows that a person saw, by primary key. If any has changed since, none is touched."""

    rows: Sequence[int]

    def reach(self, dataset: Dataset) -> int:
        """Say how many examples must be read to find these."""
        return len(self.rows)

    def select(self, dataset: Dataset) -> ExampleQuerySet:
        """Give the ticked rows, or refuse if one has changed or is another dataset's."""
        ticked = Example.objects.filter(pk__in=self.rows)
        for row in ticked:
            if row.dataset_id != dataset.pk:
                raise Refusal(f"Those examples are not in “{dataset}”.")
            row.dataset = dataset
            examples.require_live(row)
        return ticked


@dataclass(frozen=True)
class Matching:
    """The `size` examples that matched at `revision`. Any changed or added since are left alone."""

    search: Search
    revision: int
    size: int

    def reach(self, dataset: Dataset) -> int:
        """Say how many examples must be read to find these."""
        return dataset.size if self.search.scans else min(self.size, dataset.size)

    def select(self, dataset: Dataset) -> ExampleQuerySet:
        """Give the examples that match, or refuse if there are more than the person saw."""
        if self.search.predicted:
            self.search.predicted.require_kept()
        matches = self.search.matches(dataset).exclude(added__gt=self.revision)
        if matches.count() > self.size:
            raise Conflict("More examples match than when you looked. Nothing was changed: search again.")
        return matches


def relabel(
    owner: Dataset | Question,
    chosen: Ticked | Matching,
    label: str | None,
    *,
    how: How = "set",
    user: User | None,
    attempt: Attempt | None = None,
) -> Change:
    """Make a label the chosen examples' answer or, with none, take their answer away.

    Where a question takes several, `how` can add the label or remove it, or say that no label applies.
    """
    label = cleaning.clean_label(label)
    question = label_book.question_of(owner)
    require_possible(question, label, how)
    dataset = question.dataset
    with drafts.write(dataset, Change.Kind.RELABEL, user=user, attempt=attempt) as draft:
        change = draft.change
        change.question = question
        answering.require_asked(dataset, [question])
        draft.report("Finding the examples")
        rows = chosen.select(dataset)
        if question.holds_names:
            size = draft.in_batches("Relabelling", partial(_rename_rows, rows, label))
        else:
            size = draft.in_batches("Relabelling", partial(_answer_rows, rows, question, label, how))
        if not size:
            raise Refusal("There is nothing to change: none of those examples is labelled otherwise.")
        change.summary = _summary(question, revisions.counted(size), label, how)
    return change


def require_possible(question: Question, label: str | None, how: How) -> None:
    """Refuse a way of relabelling that does not suit the question, or lacks its label."""
    if how != "set" and not question.several:
        raise Refusal(f"“{question}” takes one label.")
    if how in ("add", "remove") and label is None:
        raise Refusal(f"Name the label to {how}.", field="label")


def _rename_rows(rows: ExampleQuerySet, label: str | None, batch: Batch) -> int:
    """No example is read into Python."""
    change = batch.change
    is_accepted = Q(label__isnull=False, origin__in=ACCEPTED_ORIGINS)
    origin = Case(When(Q(label=None) | is_accepted, then=Value(Origin.PICKED)), default="origin")
    batch.narrow(rows).filter(~Q(label=label) | is_accepted).update(retired=change.revision)
    return revisions.copy(batch.retired_by(change), change, Value(label, CharField()), origin)


def _answer_rows(rows: ExampleQuerySet, question: Question, label: str | None, how: How, batch: Batch) -> int:
    revision = batch.change.revision
    reader = answers.Reader(question)
    writer = answering.Writer()
    successors = []
    retired = []
    for row in batch.narrow(rows):
        before = reader.answer(row)
        after = _answer_after(before, label, how)
        is_confirmed = how in ("set", "none") and answers.is_accepted(row, question)
        if after != before or is_confirmed:
            retired.append(row.pk)
            kept = {
                name: getattr(row, name) for name in ("dataset_id", "number", "cells_json", "written_json")
            }
            fields = writer.fields({question: after}, Origin.PICKED, row)
            successors.append(Example(**kept, **fields, **row.source, added=revision))
    Example.objects.filter(pk__in=retired).update(retired=revision)
    return len(Example.objects.bulk_create(successors))


def _answer_after(before: answers.Answer, label: str | None, how: How) -> answers.Answer:
    if how == "none":
        return ()
    if label is None:
        return None
    if how == "add":
        return tuple(sorted({*(before or ()), label}))
    if how == "remove":
        return before and tuple(name for name in before if name != label)
    return (label,)


def _summary(question: Question, counted: str, label: str | None, how: How) -> str:
    done = {
        "set": f"Labelled {counted} “{label}”" if label else f"Unlabelled {counted}",
        "add": f"Added “{label}” to {counted}",
        "remove": f"Took “{label}” from {counted}",
        "none": f"Said that no label applies to {counted}",
    }[how]
    return done if len(question.dataset.shown_questions) == 1 else f"{done} ({question})"


def delete(
    dataset: Dataset, chosen: Ticked | Matching, *, user: User | None, attempt: Attempt | None = None
) -> Change:
    """Delete the chosen examples."""
    with drafts.write(dataset, Change.Kind.DELETE, user=user, attempt=attempt) as draft:
        change = draft.change
        draft.report("Finding the examples")
        rows = chosen.select(dataset)
        size = draft.in_batches("Deleting", lambda batch: batch.narrow(rows).update(retired=change.revision))
        if not size:
            raise Refusal("There is nothing to delete.")
        change.summary = f"Deleted {revisions.counted(size)}"
    return change
