"""Writing a change once, so that it can be made in one transaction or in many short ones.

A change's code is straight-line, and hands each slow part to `read` or `rewrite`. With no `Pace`, those
simply do the part. With one, the first part that is not done yet raises `SlowStep`, which rolls the
transaction back. A job then does that part outside it, and runs the code again from the top, where each
part that is done gives its result at once. The run that reaches the end commits, and publishes the change.

So a part must take all that it needs from the code around it as values, and ask the database only about
examples: while it runs, the change's labels and columns are not stored.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db.models import F, Q

from classifier.errors import Conflict
from classifier.models import Change, Example
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import batches

Result = TypeVar("Result")

IN_MEMORY = 5_000


@dataclass(frozen=True)
class Stretch:
    """The examples with these numbers, or all of them, as the change `made` sees them."""

    made: Change
    numbers: range | None = None

    def of(self, examples: ExampleQuerySet) -> ExampleQuerySet:
        """Keep those of the examples that are in this stretch."""
        return examples if self.numbers is None else batches.within(examples, self.numbers)

    def live(self) -> ExampleQuerySet:
        """Select the examples as the change has left them so far."""
        unfinished = Change.objects.filter(dataset_id=self.made.dataset_id, is_open=True)
        others = unfinished.exclude(pk=self.made.pk).values("revision")
        return self._rows().filter(retired=None).exclude(added__in=others)

    def added_by(self, change: Change) -> ExampleQuerySet:
        """The rows of this stretch that a change added."""
        return self._at_revision("added", change)

    def retired_by(self, change: Change) -> ExampleQuerySet:
        """The rows of this stretch that a change retired."""
        return self._at_revision("retired", change)

    def in_pieces(self) -> Iterator["Stretch"]:
        """Split the stretch so that each piece's rows fit in memory."""
        if self.numbers is not None:
            yield self
            return
        for numbers in batches.ranges(self.made.dataset.last_number, IN_MEMORY):
            yield Stretch(self.made, numbers)

    def _rows(self) -> ExampleQuerySet:
        return self.of(Example.objects.filter(dataset_id=self.made.dataset_id))

    def _at_revision(self, column: str, change: Change) -> ExampleQuerySet:
        if self.numbers is None:
            return self._rows().filter(**{column: change.revision})
        # Adding 0 hides the column's index, through which every stretch would scan the whole revision.
        return self._rows().alias(revision=F(column) + 0).filter(Q(revision=change.revision))


class SlowStep(Exception):
    """A part that is not done yet. It has either something to `read`, or a `rewrite` for each stretch."""

    def __init__(
        self,
        title: str,
        made: Change,
        read: Callable[[], Any] | None = None,
        rewrite: Callable[[Stretch], int | None] | None = None,
    ) -> None:
        super().__init__(title)
        self.title = title
        self.made = made
        self.read = read
        self.rewrite = rewrite


@dataclass
class Pace:
    """One run of a change's code. `done` has the slow parts so far, each as (what it was, its result).

    `reserved` is the open revision under which a job writes. A request that is only finding out whether a
    job is needed has none.
    """

    reserved: Change | None = None
    done: list[tuple[object, Any]] = field(default_factory=list)
    reached: list[object] = field(default_factory=list)

    def result_of(self, step: SlowStep, terms: object) -> Any:
        """Give the result of the next part, or raise it if it is not done."""
        place = len(self.reached)
        self.reached.append((step.title, terms))
        if place == len(self.done):
            raise step
        what, result = self.done[place]
        if what != self.reached[place]:
            raise Conflict("The dataset's labels changed meanwhile. Nothing was changed: try again.")
        return result

    def after(self, result: Any) -> "Pace":
        """Give the pace for the next run, once the part that stopped this one has this result."""
        return Pace(self.reserved, [*self.done, (self.reached[-1], result)])


def read(made: Change, title: str, reading: Callable[[], Result]) -> Result:
    """Do a part of a change that may read many examples, and writes nothing."""
    if made.pace is None:
        return reading()
    return made.pace.result_of(SlowStep(title, made, read=reading), None)


def rewrite(made: Change, title: str, work: Callable[[Stretch], int | None], terms: object = None) -> int:
    """Do a part that treats each example by itself, and add up the counts that it gives.

    `terms` are the names of labels that the part depends on. Labels can be made while a dataset is busy,
    and the change is refused if that would have altered them.
    """
    if made.pace is None:
        return work(Stretch(made)) or 0
    return made.pace.result_of(SlowStep(title, made, rewrite=work), terms)
