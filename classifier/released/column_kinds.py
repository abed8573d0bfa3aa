"""`column_kinds.stretches`, for programs that use it."""

from collections.abc import Iterator

from classifier.models import Dataset
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import batches
from classifier.services.data.column_kinds import STRETCH


def stretches(dataset: Dataset, examples: ExampleQuerySet) -> Iterator[ExampleQuerySet]:
    """The examples in order, a few thousand at a time."""
    for stretch in batches.ranges(dataset.last_number, STRETCH):
        yield batches.within(examples, stretch).order_by("number")
