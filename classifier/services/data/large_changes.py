"""Changes that may touch many examples. A small one is made at once, and a large one by a job.

The job reserves the dataset's next revision, which makes the dataset busy, and writes under it in short
transactions. Until the last of them publishes it, readers see neither the rows that it has added nor that
it has retired any. If it is cancelled or killed, `background.cleanup` takes both back.
"""

import hashlib
import statistics
import time
from collections import deque
from dataclasses import dataclass
from typing import Any, Protocol

from django.db import connection
from django.db.models import Sum

from classifier.columns import Kind
from classifier.errors import Busy, Refusal
from classifier.models import Change, Dataset, Job, Stage, User, bulk
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt
from classifier.services.data import (
    bulk_changes,
    column_edits,
    column_kinds,
    duplicates,
    label_book,
    labels,
    revisions,
    stretches,
    undoing,
)
from classifier.services.data.bulk_changes import Matching, Ticked
from classifier.services.data.stretches import Pace, SlowStep, Stretch
from classifier.tabular.layout import Mark

MOST_AT_ONCE = 5_000
LEAST_SECONDS_PER_STRETCH = 0.025
MOST_SECONDS_PER_STRETCH = 0.5
SHORTEST_STRETCH = 200
WAITS_AVERAGED = 5


class Request(Protocol):
    """What a person asked for. It is also the params of the job, if one is needed."""

    def reach(self, dataset: Dataset) -> int:
        """Say how many examples it may have to read or write, at most."""

    def title(self, dataset: Dataset) -> str:
        """Name its job."""

    def apply(self, dataset: Dataset, user: User | None, pace: Pace | None) -> Change:
        """Make the change."""


@dataclass(frozen=True)
class Relabel:
    chosen: Ticked | Matching
    label: str | None

    def reach(self, dataset: Dataset) -> int:
        return self.chosen.reach(dataset)

    def title(self, dataset: Dataset) -> str:
        return f"Relabel examples of {dataset}"

    def apply(self, dataset: Dataset, user: User | None, pace: Pace | None) -> Change:
        label = self.label
        if label and pace and pace.reserved and isinstance(self.chosen, Matching):
            # It may have been renamed while the job waited.
            label = label_book.renames_since(dataset, self.chosen.revision).get(label, label)
        return bulk_changes.relabel(dataset, self.chosen, label, user=user, pace=pace)


@dataclass(frozen=True)
class Delete:
    chosen: Ticked | Matching

    def reach(self, dataset: Dataset) -> int:
        return self.chosen.reach(dataset)

    def title(self, dataset: Dataset) -> str:
        return f"Delete examples of {dataset}"

    def apply(self, dataset: Dataset, user: User | None, pace: Pace | None) -> Change:
        return bulk_changes.delete(dataset, self.chosen, user=user, pace=pace)


@dataclass(frozen=True)
class DeleteExtraCopies:
    def reach(self, dataset: Dataset) -> int:
        return dataset.size

    def title(self, dataset: Dataset) -> str:
        return f"Delete the extra copies in {dataset}"

    def apply(self, dataset: Dataset, user: User | None, pace: Pace | None) -> Change:
        return duplicates.delete_extra(dataset, user=user, pace=pace)


@dataclass(frozen=True)
class Rename:
    """A rename or a merge, of the labels with these ids."""

    label_ids: tuple[int, ...]
    name: str

    def reach(self, dataset: Dataset) -> int:
        return _examples_of(dataset, list(self.label_ids))

    def title(self, dataset: Dataset) -> str:
        return f"Move {revisions.counted(self.reach(dataset))} of {dataset} to “{self.name}”"

    def apply(self, dataset: Dataset, user: User | None, pace: Pace | None) -> Change:
        old = list(dataset.labels.current().filter(pk__in=self.label_ids).values_list("name", flat=True))
        if len(old) < len(self.label_ids):
            raise Refusal("Nothing was changed, as one of those labels has been renamed or merged since.")
        return labels.rename(dataset, old, self.name, user=user, pace=pace)


@dataclass(frozen=True)
class Undo:
    revision: int
    later_edits: undoing.LaterEdits | None = None
    seen: int = 0

    def reach(self, dataset: Dataset) -> int:
        change = self._change(dataset)
        if "column" in change.details or "edits" in change.details:
            return max(dataset.size, change.size)
        moved = [pk for move in change.details.get("labels", ()) for pk in move if pk]
        return max(change.size, _examples_of(dataset, moved))

    def title(self, dataset: Dataset) -> str:
        return f"Undo revision {self.revision} of {dataset}"

    def apply(self, dataset: Dataset, user: User | None, pace: Pace | None) -> Change:
        change = self._change(dataset)
        return undoing.undo(change, user=user, later_edits=self.later_edits, seen=self.seen, pace=pace)

    def require_settled(self, dataset: Dataset) -> None:
        """Raise a Collision while the person is still there to choose."""
        change = self._change(dataset)
        if "labels" not in change.details:
            undoing.settle(change, self.later_edits, self.seen)

    def _change(self, dataset: Dataset) -> Change:
        return dataset.changes.get(revision=self.revision)


@dataclass(frozen=True)
class ChangeKind:
    place: int
    kind: Kind
    decimal: Mark = "."

    def reach(self, dataset: Dataset) -> int:
        return dataset.size

    def title(self, dataset: Dataset) -> str:
        return f"Change the kind of “{dataset.columns[self.place].name}” in {dataset} to {self.kind}"

    def apply(self, dataset: Dataset, user: User | None, pace: Pace | None) -> Change:
        return column_kinds.change(dataset, self.place, self.kind, decimal=self.decimal, user=user, pace=pace)


@dataclass(frozen=True)
class TakeLabels:
    place: int

    def reach(self, dataset: Dataset) -> int:
        return dataset.unlabelled

    def title(self, dataset: Dataset) -> str:
        return f"Label the examples of {dataset} from “{dataset.columns[self.place].name}”"

    def apply(self, dataset: Dataset, user: User | None, pace: Pace | None) -> Change:
        return column_edits.take_labels_from(dataset, self.place, user=user, pace=pace)


def _examples_of(dataset: Dataset, label_ids: list[int]) -> int:
    return dataset.labels.filter(pk__in=label_ids).aggregate(size=Sum("size", default=0))["size"]


def make(dataset: Dataset, request: Request, *, user: User | None) -> Change | Job:
    """Make a change now, or start its job. Whatever can be refused quickly is refused now either way."""
    if request.reach(dataset) <= MOST_AT_ONCE:
        return request.apply(dataset, user, None)
    try:
        return request.apply(dataset, user, Pace())
    except SlowStep:
        dataset.refresh_from_db()
    if isinstance(request, Undo):
        request.require_settled(dataset)
    return JOBS[type(request)].start(
        request,
        team=dataset.team,
        user=user,
        title=request.title(dataset),
        dataset=dataset,
        key=hashlib.sha256(f"{dataset.pk} {request!r}".encode()).hexdigest(),
    )


def run(attempt: Attempt) -> None:
    """Run the change's code until it has no slow part left to do."""
    job = attempt.job
    request: Request = kinds.job_kind(job.kind).params_of(job)
    with attempt.fenced():
        pace = Pace(_reserve(job))
    while True:
        try:
            with attempt.fenced():
                made = request.apply(_dataset_of(job), job.created_by, pace)
                attempt.finish(f"{made.summary}.", change=made.revision, examples=made.size)
            return
        except SlowStep as step:
            pace = pace.after(_do(attempt, step))


def _dataset_of(job: Job) -> Dataset:
    """A fresh object, since a run that is rolled back leaves its edits in the one that it had."""
    dataset = Dataset.objects.filter(pk=job.dataset_id or 0, stage=Stage.READY).first()
    if dataset is None:
        raise Refusal("The dataset has been deleted.")
    return dataset


def _reserve(job: Job) -> Change:
    dataset = _dataset_of(job)
    revisions.lock(dataset)
    if dataset.changes.filter(is_open=True).exists():
        raise Busy(f"“{dataset}” is being imported into or changed.")
    return dataset.changes.create(
        revision=dataset.revision + 1, summary=job.title, is_open=True, job=job, attempt=job.attempt
    )


def _do(attempt: Attempt, step: SlowStep) -> Any:
    attempt.progress(step.title)
    if step.read:
        return step.read()
    assert step.rewrite
    last_number = step.made.dataset.last_number
    total = 0
    first = 1
    length = SHORTEST_STRETCH
    waits: deque[float] = deque(maxlen=WAITS_AVERAGED)
    while first <= last_number:
        asked = time.monotonic()
        with attempt.fenced():
            began = time.monotonic()
            total += step.rewrite(Stretch(step.made, range(first, first + length))) or 0
            first += length
            attempt.record(progress=min(first / last_number, 1.0))  # which saves a second wait for the lock
        waits.append(began - asked)
        length = _next_length(length, took=time.monotonic() - began, waited=statistics.fmean(waits))
        attempt.progress(step.title, first, last_number)
        bulk.give_way()
    return total


def _next_length(length: int, *, took: float, waited: float) -> int:
    """Size a stretch by its time, for which every other writer waits on SQLite.

    Where writers queue anyway, the job takes a turn as long as its usual wait, or it would never finish.
    """
    seconds = MOST_SECONDS_PER_STRETCH
    if connection.vendor == "sqlite":
        seconds = min(max(waited, LEAST_SECONDS_PER_STRETCH), seconds)
    # At most twice the last, as the examples to come may need more work than those just passed.
    fitting = int(length * seconds / max(took, seconds / 2))
    return min(max(fitting, SHORTEST_STRETCH), stretches.IN_MEMORY)


JOBS: dict[type, kinds.JobKind[Any]] = {
    Relabel: kinds.JobKind("relabel", Relabel, run),
    Delete: kinds.JobKind("delete_examples", Delete, run),
    DeleteExtraCopies: kinds.JobKind("delete_extra_copies", DeleteExtraCopies, run),
    Rename: kinds.JobKind("rename_labels", Rename, run),
    Undo: kinds.JobKind("undo", Undo, run),
    ChangeKind: kinds.JobKind("change_kind", ChangeKind, run),
    TakeLabels: kinds.JobKind("take_labels", TakeLabels, run),
}
