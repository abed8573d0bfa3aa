"""Which unlabelled examples the queue draws at random, so that some of those labelled are typical.

Draws from what the hard ones leave behind would be too easy. So the examples have one fixed shuffled order,
the draws take them from its front, and the hard ones come only from beyond what the draws will reach.
"""

from collections.abc import Sequence

from classifier.models import Question
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import batches

ONE_IN = 5
MOST_RESERVED = 1_000
LOOKED_AHEAD = 5_000


def least_waiting(questions: Sequence[Question]) -> int:
    """At least so many examples lack an answer to one of these questions. It is exact for one."""
    return max(question.unanswered for question in questions)


def upcoming(questions: Sequence[Question], waiting: ExampleQuerySet, count: int) -> list[int]:
    """The numbers of the next examples to draw."""
    shuffled = waiting.order_by(batches.SCATTERED, "number").values_list("number", flat=True)
    # Sorting them all would be slow, and the front is usually enough.
    if least_waiting(questions) > LOOKED_AHEAD:
        front = batches.first_scattered(questions[0].dataset.last_number, LOOKED_AHEAD)
        if len(found := list(shuffled.filter(number__in=front)[:count])) == count:
            return found
    return list(shuffled[:count])


def reserved(questions: Sequence[Question], waiting: ExampleQuerySet) -> list[int]:
    """The numbers that the draws will reach, and that must not be handed out as hard meanwhile."""
    return upcoming(questions, waiting, min(least_waiting(questions) // ONE_IN, MOST_RESERVED))


def is_due(handed_out: int) -> bool:
    """Whether the example that follows so many others is to be drawn."""
    return (handed_out + 1) % ONE_IN == 0
