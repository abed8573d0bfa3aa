"""Relabelling or deleting many examples as one revision, without reading them into Python."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import CharField, Value

from classifier.errors import Conflict, Refusal
from classifier.models import Change, Dataset, Example, User
from classifier.models.datasets import ExampleQuerySet
from classifier.services import cleaning
from classifier.services.data import examples, revisions
from classifier.services.data.searching import Search


@dataclass(frozen=True)
class Ticked:
    """Rows that a person saw, by primary key. If any has changed since, none is touched."""

    rows: Collection[int]

    def select(self, dataset: Dataset) -> ExampleQuerySet:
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

    def select(self, dataset: Dataset) -> ExampleQuerySet:
        matches = self.search.matches(dataset).exclude(added__gt=self.revision)
        if matches.count() > self.size:
            raise Conflict("More examples match than when you looked. Nothing was changed: search again.")
        return matches


def relabel(dataset: Dataset, chosen: Ticked | Matching, label: str | None, *, user: User | None) -> Change:
    label = cleaning.clean_label(label)
    with revisions.change(dataset, Change.Kind.RELABEL, "", user=user) as change:
        size = revisions.counted(give_label(chosen.select(dataset), label, change))
        change.summary = f"Labelled {size} “{label}”" if label else f"Unlabelled {size}"
    return change


def delete(dataset: Dataset, chosen: Ticked | Matching, *, user: User | None) -> Change:
    with revisions.change(dataset, Change.Kind.DELETE, "", user=user) as change:
        if not (size := chosen.select(dataset).update(retired=change.revision)):
            raise Refusal("There is nothing to delete.")
        change.summary = f"Deleted {revisions.counted(size)}"
    return change


def give_label(rows: ExampleQuerySet, label: str | None, change: Change) -> int:
    if not rows.exclude(label=label).update(retired=change.revision):
        raise Refusal("There is nothing to change: none of those examples is labelled otherwise.")
    return revisions.copy(revisions.retired_by(change), change, Value(label, CharField()))
