"""Which unlabelled examples the queue draws at random, so that some of those labelled are typical.

Draws from what the hard ones leave behind would be too easy. So the examples have one fixed shuffled order,
the draws take them from its front, and the hard ones come only from beyond what the draws will reach.
"""

from classifier.models import Dataset
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import batches

ONE_IN = 5
MOST_RESERVED = 2_000


def upcoming(waiting: ExampleQuerySet, count: int) -> list[int]:
    """The numbers of the next examples to draw."""
    shuffled = waiting.order_by(batches.SCATTERED, "number")
    return list(shuffled.values_list("number", flat=True)[:count])


def reserved(dataset: Dataset, waiting: ExampleQuerySet) -> list[int]:
    """The numbers that the draws will reach, and that must not be handed out as hard meanwhile."""
    return upcoming(waiting, min(dataset.unlabelled // ONE_IN, MOST_RESERVED))


def is_due(handed_out: int) -> bool:
    """Whether the example that follows so many others is to be drawn."""
    return (handed_out + 1) % ONE_IN == 0
