"""What a blank says, where a question takes several labels: that none applies, or that nobody has looked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from math import ceil, log

from classifier.tabular.answers.questions import Answer, Blank, FileQuestion
from classifier.tabular.layout import Row
from classifier.tabular.names import quote

SHORTEST_GAP = 20
LONGEST_GAP = 200
_CHANCE_OF_A_GAP = 1e-6  # that so many rows in a row have no label, though someone has looked at them
_MOSTLY_BLANK = 0.75
_FEWEST_TO_JUDGE = 50


def guess(answers: Sequence[Answer], *, is_alone: bool) -> tuple[Blank, int]:
    """What blanks say, and the length of a gap, from the first rows' answers.

    The gap is the n at which pⁿ is negligible, where p is how often a blank follows a row with labels.
    """
    if () in answers or not any(answers):
        return "unanswered", 0  # the file has its own way to say none, or nobody has begun
    following = [after for before, after in pairwise(answers) if before]
    share = (following.count(None) + 0.5) / (len(following) + 1)
    if is_alone and share > _MOSTLY_BLANK and answers.count(None) >= _FEWEST_TO_JUDGE:
        return "unanswered", 0  # a few rows were picked out and labelled
    return "judged", min(max(ceil(log(_CHANCE_OF_A_GAP) / log(share)), SHORTEST_GAP), LONGEST_GAP)


class BlankSettler:
    """Turns the blanks that mean "none applies" into empty answers. It holds rows back to see past them."""

    def __init__(self, questions: Sequence[FileQuestion], witnesses: Sequence[int]) -> None:
        self.questions = {at: each for at, each in enumerate(questions) if each.blank != "unanswered"}
        self.witnesses = witnesses  # the questions whose answers show that someone has looked at a row
        self.lookahead = max((question.gap for question in questions), default=0)
        self.held: list[Row] = []
        self.run_so_far: Counter[int] = Counter()  # for each question, the blanks just before the held rows
        self.as_none: Counter[int] = Counter()
        self.as_unanswered: Counter[int] = Counter()

    def settle(self, rows: list[Row], *, is_last: bool) -> list[Row]:
        """The rows that are settled by now, in order."""
        if not self.questions:
            return rows
        rows = self.held + rows
        count = len(rows) if is_last else max(len(rows) - self.lookahead, 0)
        settled, self.held = rows[:count], rows[count:]
        for index in self.questions:
            for place in self._places_with_none(rows, count, index, is_last):
                answers = settled[place].answers
                settled[place] = settled[place]._replace(
                    answers=(*answers[:index], (), *answers[index + 1 :])
                )
        return settled

    def _places_with_none(self, rows: list[Row], count: int, index: int, is_last: bool) -> Iterator[int]:
        """Among the first `count` rows, those whose blank for one question means that none applies."""
        question = self.questions[index]
        before = self.run_so_far[index]
        for is_blank, run in groupby(range(len(rows)), lambda place: rows[place].answers[index] is None):
            places = list(run)
            due = [place for place in places if place < count]
            if not due:
                return
            before = before if places[0] == 0 else 0
            self.run_so_far[index] = before + len(due) if is_blank else 0
            if not is_blank:
                continue
            ends_the_file = is_last and places[-1] == len(rows) - 1
            is_gap = before + len(places) >= (question.gap // 2 if ends_the_file else question.gap)
            if question.blank == "judged":
                seen = [] if is_gap else [place for place in due if self._was_seen(rows[place], index)]
                self.as_unanswered[index] += len(due) - len(seen)
                self.as_none[index] += len(seen)
                due = seen
            yield from due

    def _was_seen(self, row: Row, index: int) -> bool:
        others = [row.answers[other] for other in self.witnesses if other != index]
        return not others or any(answer is not None for answer in others)

    def warnings(self) -> Iterator[str]:
        for index, question in self.questions.items():
            if unanswered := self.as_unanswered[index]:
                yield (
                    f"Of the rows that are blank for {quote(question.name)}, {unanswered:,} counted as "
                    f"not yet answered, and {self.as_none[index]:,} as having no label that applies."
                )
