"""The columns in which a file gets a dataset's answers."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import call

from classifier.columns import Cells, Column
from classifier.models import Origin, Question
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data.questions import answers
from classifier.tabular.answers import accepted, label_lists
from classifier.tabular.answers.questions import marked_heading

ACCEPTED_FROM: dict[str | None, str] = {
    Origin.PREDICTED: accepted.BY_MODEL,
    Origin.ACCEPTED: accepted.BY_TOPIC,
}
_ANSWERS_REMEMBERED = 10_000


class AnswerColumns:
    """A column for each question, headed so that an import knows it. A lone label needs no mark.

    Then one for each question that has accepted answers among the examples, which says which they are.
    """

    def __init__(self, questions: Sequence[Question], examples: ExampleQuerySet, revision: int, format: str):
        marked = [question for question in questions if examples.accepted(question).exists()]
        is_lone = len(questions) == 1 and not questions[0].several
        headings = [
            *(
                each.name if is_lone else marked_heading(each.name, several=each.several)
                for each in questions
            ),
            *(accepted.heading(each.name) for each in marked),
        ]
        self.columns = [Column(heading, "category") for heading in headings]
        self.fields = [*(each.stored_answer for each in questions), *(each.stored_origin for each in marked)]
        self._spellers = [_speller(question, revision, format) for question in questions]
        self._spellers += [ACCEPTED_FROM.get] * len(marked)

    def cells(self, stored: Sequence[str | None]) -> Cells:
        """Give a row's cells, from values that begin with its `fields`."""
        return list(map(call, self._spellers, stored))


def _speller(question: Question, revision: int, format: str) -> Callable[[str | None], str | None]:
    """A function from a stored answer to the cell that a file gets, which is blank if nobody has answered."""
    reader = answers.Reader(question, revision)
    spell = label_lists.as_json if format == "jsonl" else label_lists.as_text

    @lru_cache(maxsize=_ANSWERS_REMEMBERED)
    def cell(stored: str | None) -> str | None:
        names = reader.names(stored)
        if names is None:
            return None
        return spell(names) if question.several else next(iter(names), None)

    return cell
