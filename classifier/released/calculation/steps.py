"""The released lines of arithmetic, in which every number is a string."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from classifier import bayes
from classifier.released.calculation.factors import Factors
from classifier.web.calculations import arithmetic
from classifier.web.calculations.verdict import Label

MOST_EXACT_TERMS = arithmetic.MOST_EXACT_TERMS


@dataclass(frozen=True)
class Operand:
    """One number in a line, after its `sign` and above its `name`."""

    sign: str
    text: str
    name: str = ""


@dataclass(frozen=True)
class Line:
    """Operands, and their result in one notation or two."""

    label: Label | None
    operands: list[Operand]
    results: list[str]


class Steps:
    """The lines of each step, for the labels on show. `others` are the labels that are not."""

    def __init__(self, calculation: bayes.Calculation, factors: Factors, others: Sequence[Label]) -> None:
        self._steps = arithmetic.Steps(calculation, factors.table, others)
        self.calculation = calculation
        self.factors = factors
        self.others = others
        self.style = factors.style
        self.shown = self._steps.shown
        self.multiplies = self._steps.multiplies
        self.in_logs = not self.multiplies

    def priors(self) -> Iterator[Line]:
        return map(_line, self._steps.priors())

    def products(self) -> Iterator[Line]:
        return map(_line, self._steps.products())

    def sums(self) -> Iterator[Line]:
        return map(_line, self._steps.sums())

    def evidence(self) -> Line:
        return _line(self._steps.evidence())

    def posteriors(self) -> Iterator[Line]:
        return map(_line, self._steps.posteriors())

    def tiniest(self) -> str:
        return self._steps.tiniest


def _line(line: arithmetic.Line) -> Line:
    operands = [Operand(each.sign, each.figure.text, each.name) for each in line.operands]
    return Line(line.label, operands, [figure.text for figure in (line.result, line.decimal) if figure])
