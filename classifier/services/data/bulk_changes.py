"""Relabelling or deleting many examples as one revision, without reading them into Python."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Case, CharField, Value, When

from classifier.errors import Conflict, Refusal
from classifier.models import Change, Dataset, Example, Origin, User
from classifier.models.datasets import ExampleQuerySet
from classifier.services import cleaning
from classifier.services.background.attempts import Attempt
from classifier.services.data import drafts, examples, revisions
from classifier.services.data.drafts import Batch
from classifier.services.data.searching import Search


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
        matches = self.search.matches(dataset).exclude(added__gt=self.revision)
        if matches.count() > self.size:
            raise Conflict("More examples match than when you looked. Nothing was changed: search again.")
        return matches


def relabel(
    dataset: Dataset,
    chosen: Ticked | Matching,
    label: str | None,
    *,
    user: User | None,
    attempt: Attempt | None = None,
) -> Change:
    """Give the chosen examples a label, or none."""
    label = cleaning.clean_label(label)
    with drafts.write(dataset, Change.Kind.RELABEL, user=user, attempt=attempt) as draft:
        change = draft.change
        draft.report("Finding the examples")
        rows = chosen.select(dataset)
        origin = Case(When(label=None, then=Value(Origin.PICKED)), default="origin")

        def replace(batch: Batch) -> int:
            batch.narrow(rows).exclude(label=label).update(retired=change.revision)
            return revisions.copy(batch.retired_by(change), change, Value(label, CharField()), origin)

        size = draft.in_batches("Relabelling", replace)
        if not size:
            raise Refusal("There is nothing to change: none of those examples is labelled otherwise.")
        counted = revisions.counted(size)
        change.summary = f"Labelled {counted} “{label}”" if label else f"Unlabelled {counted}"
    return change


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
