"""Relabelling or deleting many examples as one revision, without reading them into Python."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import CharField, Value

from classifier.errors import Conflict, Refusal
from classifier.models import Change, Dataset, Example, User
from classifier.models.datasets import ExampleQuerySet
from classifier.services import cleaning
from classifier.services.data import examples, revisions, stretches
from classifier.services.data.searching import Search
from classifier.services.data.stretches import Pace, Stretch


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
    pace: Pace | None = None,
) -> Change:
    """Give the chosen examples a label, or none."""
    label = cleaning.clean_label(label)
    with revisions.change(dataset, Change.Kind.RELABEL, "", user=user, pace=pace) as change:
        size = revisions.counted(give_label(_select(chosen, change), label, change))
        change.summary = f"Labelled {size} “{label}”" if label else f"Unlabelled {size}"
    return change


def delete(
    dataset: Dataset, chosen: Ticked | Matching, *, user: User | None, pace: Pace | None = None
) -> Change:
    """Delete the chosen examples."""
    with revisions.change(dataset, Change.Kind.DELETE, "", user=user, pace=pace) as change:
        rows = _select(chosen, change)
        size = stretches.rewrite(
            change, "Deleting", lambda stretch: stretch.of(rows).update(retired=change.revision)
        )
        if not size:
            raise Refusal("There is nothing to delete.")
        change.summary = f"Deleted {revisions.counted(size)}"
    return change


def give_label(rows: ExampleQuerySet, label: str | None, change: Change) -> int:
    """Replace each of these rows that has another label, and count them."""

    def replace(stretch: Stretch) -> int:
        stretch.of(rows).exclude(label=label).update(retired=change.revision)
        return revisions.copy(stretch.retired_by(change), change, Value(label, CharField()))

    size = stretches.rewrite(change, "Relabelling", replace)
    if not size:
        raise Refusal("There is nothing to change: none of those examples is labelled otherwise.")
    return size


def _select(chosen: Ticked | Matching, change: Change) -> ExampleQuerySet:
    return stretches.read(change, "Finding the examples", lambda: chosen.select(change.dataset))
