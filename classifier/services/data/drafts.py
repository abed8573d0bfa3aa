"""Writing a change that may touch many examples: in one transaction or, by a job, in many short ones.

A job reserves the dataset's next revision, which makes the dataset busy, and rewrites the examples under it
a batch at a time. Readers see none of that until a last transaction publishes it, with the new labels and
columns. If the job is cancelled or killed before then, `background.cleanup` takes the batches back.
"""

import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import connection, transaction
from django.db.models import F, Q

from classifier.models import Change, Dataset, Example, User, bulk
from classifier.models.datasets import ExampleQuerySet
from classifier.services.background.attempts import Attempt
from classifier.services.data import batches, revisions
from classifier.services.data.tallies import Tally

SMALLEST_BATCH = 200
LARGEST_BATCH = 5_000
LEAST_SECONDS_PER_BATCH = 0.025
MOST_SECONDS_PER_BATCH = 0.5
WAITS_AVERAGED = 5


@dataclass(frozen=True)
class Batch:
    """The examples with these numbers, or all of them, as an unpublished change sees them."""

    change: Change
    numbers: range | None = None

    def narrow(self, examples: ExampleQuerySet) -> ExampleQuerySet:
        """Keep those of the examples that are in this batch."""
        return examples if self.numbers is None else batches.within(examples, self.numbers)

    def live(self) -> ExampleQuerySet:
        """Select the examples as the change has left them so far."""
        unfinished = Change.objects.filter(dataset_id=self.change.dataset_id, is_open=True)
        others = unfinished.exclude(pk=self.change.pk).values("revision")
        return self._rows().filter(retired=None).exclude(added__in=others)

    def added_by(self, change: Change) -> ExampleQuerySet:
        """The rows of this batch that a change added."""
        return self._at_revision("added", change)

    def retired_by(self, change: Change) -> ExampleQuerySet:
        """The rows of this batch that a change retired."""
        return self._at_revision("retired", change)

    def _rows(self) -> ExampleQuerySet:
        return self.narrow(Example.objects.filter(dataset_id=self.change.dataset_id))

    def _at_revision(self, column: str, change: Change) -> ExampleQuerySet:
        if self.numbers is None:
            return self._rows().filter(**{column: change.revision})
        # Adding 0 hides the column's index, through which every batch would scan the whole revision.
        return self._rows().alias(revision=F(column) + 0).filter(Q(revision=change.revision))


@dataclass
class Draft:
    """A change that is being written.

    Write examples with `in_batches`, and anything else in a function that is added to `on_publish`.
    Columns are edited on `change.dataset`, which is saved then too.
    """

    change: Change
    attempt: Attempt | None
    on_publish: list[Callable[[], None]] = field(default_factory=list)

    def report(self, step: str) -> None:
        """Name the next step on the job's page, if there is a job."""
        if self.attempt:
            self.attempt.progress(step)

    def in_batches(self, step: str, work: Callable[[Batch], int | None]) -> int:
        """Do the work for all the examples, and add up the counts that it gives."""
        if self.attempt is None:
            return work(Batch(self.change)) or 0
        self.report(step)
        last_number = self.change.dataset.last_number
        total = 0
        first = 1
        size = SMALLEST_BATCH
        waits: deque[float] = deque(maxlen=WAITS_AVERAGED)
        while first <= last_number:
            asked = time.monotonic()
            with self.attempt.fenced():
                began = time.monotonic()
                total += work(Batch(self.change, range(first, first + size))) or 0
                first += size
                self.attempt.record(progress=min(first / last_number, 1.0))  # saves a wait for the lock
            waits.append(began - asked)
            size = _next_size(size, took=time.monotonic() - began, waited=statistics.fmean(waits))
            self.attempt.progress(step, first, last_number)
            bulk.give_way()
        return total


@contextmanager
def write(
    dataset: Dataset, kind: Change.Kind, *, user: User | None, attempt: Attempt | None = None
) -> Iterator[Draft]:
    """Yield a draft of the dataset's next revision, and publish it. That also finishes any job."""
    if attempt is None:
        with transaction.atomic():
            draft = Draft(revisions.begin(dataset, kind=kind, user=user), None)
            yield draft
            _publish(draft, *revisions.tally_both(draft.change))
        return
    with attempt.fenced():
        change = revisions.reserve(dataset, attempt.job)
    change.kind = kind
    change.user = user
    draft = Draft(change, attempt)
    yield draft
    draft.report("Counting what has changed")
    added, retired = revisions.tally_both(change)
    with attempt.fenced():
        _publish(draft, added, retired)
        attempt.finish(f"{change.summary}.", change=change.revision, examples=change.size)


def _publish(draft: Draft, added: Tally, retired: Tally) -> None:
    dataset = draft.change.dataset
    dataset.revision = draft.change.revision
    dataset.save(update_fields=["revision", "columns_json"])
    for store in draft.on_publish:
        store()
    revisions.publish(draft.change, added, retired)


def _next_size(size: int, *, took: float, waited: float) -> int:
    """Size a batch by its time, for which every other writer waits on SQLite.

    Where writers queue anyway, the job takes a turn as long as its usual wait, or it would never finish.
    """
    seconds = MOST_SECONDS_PER_BATCH
    if connection.vendor == "sqlite":
        seconds = min(max(waited, LEAST_SECONDS_PER_BATCH), seconds)
    # At most twice the last, as the examples to come may need more work than those just passed.
    fitting = int(size * seconds / max(took, seconds / 2))
    return min(max(fitting, SMALLEST_BATCH), LARGEST_BATCH)
