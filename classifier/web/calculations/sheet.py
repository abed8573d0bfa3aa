"""Everything that the page shows of one question."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from classifier import bayes
from classifier.bayes.explain.factors import EMPTY, ONLY_PARTS, STRUCK
from classifier.columns import Cells
from classifier.web.calculations import charts, notation, verdict
from classifier.web.calculations.factors import Factors
from classifier.web.calculations.question import NOTATIONS, Question
from classifier.web.calculations.steps import Steps
from classifier.web.calculations.subject import Subject

MOST_PHRASES = 100
TINTED_LENGTH = 6_000
LISTED_LABELS = 5
LISTED_WORDS = 30
LONG_LABEL = 16


@dataclass(frozen=True)
class Phrase:
    number: int
    text: str
    status: str
    leader: verdict.Label


@dataclass(frozen=True)
class Tipping:
    """Striking out `groups` makes `label` the verdict or, where there is none, makes a tie."""

    groups: tuple[bayes.Group, ...]
    label: str | None

    @property
    def keys(self) -> str:
        return "\t".join(verdict.strike_key(group.key) for group in self.groups)


class Sheet:
    """One calculation is worked in full. Several phrases get a verdict each, and the chosen one is worked."""

    notations = NOTATIONS

    def __init__(self, subject: Subject, question: Question, takes_lines: bool) -> None:
        self.subject, self.model = subject, subject.model
        inputs = _lines(question.cells) if takes_lines and not question.whole else [question.cells]
        self.unread_lines = max(len(inputs) - MOST_PHRASES, 0)
        self._inputs = inputs[:MOST_PHRASES]
        self.question = replace(question, line=question.line if 0 < question.line <= len(self._inputs) else 1)
        self.cells = self._inputs[self.question.line - 1]
        self._lookup = self._one_lookup() if len(inputs) > 1 else subject.lookup
        self.calculation = self._calculate(self.cells, question.what_if)
        self.question = replace(self.question, what_if=self._in_effect(question.what_if))
        self.labels = verdict.ranked(self.calculation, subject.colours)
        self.verdict = verdict.verdict_of(self.calculation, self.labels)
        self.rival = next((each for each in self.labels[1:] if each.name == question.rival), self.labels[1])
        self.shown = self.labels[: verdict.LEADERS]
        if self.rival not in self.shown:
            self.rival = self.shown[-1] = replace(self.rival, place=verdict.LEADERS - 1)
        self.factors = Factors(subject, self.calculation, self.shown, question.notation, question.every_word)
        names = {label.name for label in self.shown}
        self.steps = Steps(
            self.calculation, self.factors, [each for each in self.labels if each.name not in names]
        )
        self.tinted = verdict.tinted(self.labels, self.rival)
        self.passages = verdict.passages(self.calculation, self.cells, self.tinted, TINTED_LENGTH)

    def _one_lookup(self) -> bayes.Lookup:
        keys = bayes.needed(self.model, bayes.Table.from_rows(self.model.columns, self._inputs))
        rows = {(row.column, row.word): row for row in self.subject.lookup(keys)}
        return lambda wanted: [rows[key] for key in wanted if key in rows]

    def _in_effect(self, what_if: bayes.WhatIf) -> bayes.WhatIf:
        """Without the struck words that the input no longer has."""
        indexes = {column.name: index for index, column in enumerate(self.model.columns)}
        struck = [each for each in self.calculation.ignored if each.reason == STRUCK]
        return replace(what_if, struck=frozenset((indexes[each.column], each.feature) for each in struck))

    def _calculate(self, cells: Cells, what_if: bayes.WhatIf) -> bayes.Calculation:
        return bayes.calculate(self.model, cells, self._lookup, what_if, self.subject.threshold)

    @cached_property
    def phrases(self) -> list[Phrase]:
        if len(self._inputs) == 1:
            return []
        found, unstruck = [], replace(self.question.what_if, struck=frozenset())
        for number, cells in enumerate(self._inputs, 1):
            answer = self.calculation if number == self.question.line else self._calculate(cells, unstruck)
            leader = verdict.ranked(answer, self.subject.colours)[0]
            found.append(Phrase(number, "".join(filter(None, cells))[:300], answer.status, leader))
        return found

    @property
    def decided(self) -> bool:
        return self.calculation.status in ("ok", "unsure")

    @property
    def leaders(self) -> list[verdict.Label]:
        return self.labels if len(self.labels) <= LISTED_LABELS + 1 else self.labels[:LISTED_LABELS]

    @property
    def followers(self) -> list[verdict.Label]:
        return self.labels[len(self.leaders) :]

    @property
    def long_labels(self) -> bool:
        return any(len(label.name) > LONG_LABEL for label in self.shown)

    @property
    def alpha(self) -> str:
        return notation.amount(self.calculation.alpha)

    @cached_property
    def chart(self) -> charts.Waterfall | None:
        if self.calculation.status in ("no_evidence", "ruled_out"):
            return None
        return charts.waterfall(self.calculation, self.labels[0], self.rival)

    @cached_property
    def found(self) -> list[bayes.Group]:
        return [group for group in self.calculation.groups if group.sort != "absent" and group.seen != 0]

    @cached_property
    def ignored(self) -> list[tuple[str, str, list[str], int]]:
        """For each reason: a title, the reason, the first words or columns, and how many more there are."""
        texts = {column.name for column in self.model.columns if column.is_text}
        names = defaultdict(list)
        for each in self.calculation.ignored:
            name = each.feature if each.column in texts else f"{each.column} = {each.feature}"
            names[each.reason].append(each.column if each.reason == EMPTY else name)
        return [
            (
                "In part" if why == ONLY_PARTS else "Ignored",
                why,
                some[:LISTED_WORDS],
                len(some[LISTED_WORDS:]),
            )
            for why, some in names.items()
        ]

    @property
    def searchable(self) -> bool:
        """Whether every word is on the page to be struck out, which also bounds the search for the fewest."""
        return self.decided and not any(passage.more_characters for passage in self.passages)

    @cached_property
    def tipping(self) -> Tipping | None:
        flip, what_if = self.calculation.flip, self.question.what_if
        if not flip or len(flip.groups) > 1:
            for group in self.calculation.reasons(1):
                without = self._calculate(self.cells, replace(what_if, struck=what_if.struck | {group.key}))
                if without.status == "tie":
                    return Tipping((group,), None)
        return Tipping(flip.groups, flip.label) if flip else None


def _lines(cells: Cells) -> list[Cells]:
    """The one filled cell, a line at a time."""
    column, text = next((index, cell) for index, cell in enumerate(cells) if cell)
    lines = filter(None, map(str.strip, text.split("\n")))
    return [[line if index == column else None for index in range(len(cells))] for line in lines]
