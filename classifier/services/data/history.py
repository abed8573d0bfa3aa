"""Reading who changed what."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from classifier.models import Change, Dataset, Example
from classifier.services.data import revisions, undoing

SHOWN = 50


@dataclass(frozen=True)
class Difference:
    """One example on both sides of a change. It is None where it did not exist."""

    number: int
    before: Example | None
    after: Example | None
    change: Change | None = None


def changes(dataset: Dataset) -> QuerySet[Change]:
    """A dataset's finished changes, the newest first."""
    return dataset.changes.filter(is_open=False).select_related("user", "undone_by").order_by("-revision")


def _rows_of(dataset: Dataset, numbers: Iterable[int]) -> list[Example]:
    """Every row that these examples have had, the oldest first."""
    rows = Example.objects.filter(dataset=dataset, number__in=numbers)
    return sorted(rows, key=lambda row: row.added)


def of_example(dataset: Dataset, number: int) -> list[Difference]:
    """Every change to one example, the newest first. There are none if the dataset never had it."""
    rows = list(Example.objects.filter(dataset=dataset, number=number))
    added = {row.added: row for row in rows}
    retired = {row.retired: row for row in rows if row.retired}
    return [
        Difference(number, retired.get(change.revision), added.get(change.revision), change)
        for change in changes(dataset).filter(revision__in=[*added, *retired])
    ]


def of_change(change: Change) -> list[Difference]:
    """Some of the examples that a change touched, before and after it."""
    numbers = _some_numbers([revisions.added_by(change), revisions.retired_by(change)])
    rows = _rows_of(change.dataset, numbers)
    before = {row.number: row for row in rows if row.retired == change.revision}
    after = {row.number: row for row in rows if row.added == change.revision}
    return [Difference(number, before.get(number), after.get(number)) for number in numbers]


def collisions_with(change: Change) -> list[Difference]:
    """Some of the examples that collide with undoing a change: as it left them, and as they are now."""
    numbers = _some_numbers(undoing.collisions(change))
    rows = _rows_of(change.dataset, numbers)
    left = {row.number: row for row in rows if row.added == change.revision}
    now = {row.number: row for row in rows if row.retired is None}
    latest = {row.number: row.retired or row.added for row in rows}
    made = {each.revision: each for each in changes(change.dataset).filter(revision__in=latest.values())}
    return [Difference(number, left.get(number), now.get(number), made[latest[number]]) for number in numbers]


def _some_numbers(sets: Iterable[QuerySet[Example]]) -> list[int]:
    # Not the lowest, which would take a sort of a whole import.
    numbers = {number for rows in sets for number in rows.values_list("number", flat=True)[:SHOWN]}
    return sorted(numbers)[:SHOWN]
