"""While a question has few answers, central examples teach more than doubtful ones do."""

from collections.abc import Sequence

from classifier.models import CentralOrder, Question
from classifier.services.data.questions import answers

FEWEST_CENTRAL = 100  # answers, before doubtful examples take over
CENTRAL_A_LABEL = 5
MOST_CENTRAL = 500


def leading(questions: Sequence[Question]) -> Question:
    """The question whose order a pass follows: that with the most left to answer."""
    return max(questions, key=lambda question: question.unanswered)


def is_early(question: Question) -> bool:
    """Whether the question has so few answers that central examples come first."""
    taught = answers.count_learnable(question)
    if taught >= MOST_CENTRAL:
        return False
    return taught < max(FEWEST_CENTRAL, CENTRAL_A_LABEL * question.labels.offered().count())


def ordered(question: Question) -> list[int]:
    """The stored order, the most central first. Some may have been answered or deleted since."""
    return CentralOrder.objects.filter(question=question).values_list("numbers", flat=True).first() or []
