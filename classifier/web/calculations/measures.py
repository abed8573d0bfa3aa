"""A number on each label's bell curve, written out."""

from collections.abc import Sequence
from dataclasses import dataclass

from classifier import bayes
from classifier.web.calculations import charts, notation
from classifier.web.calculations.verdict import Label

VARIANCE_DIGITS = 5


@dataclass(frozen=True)
class Line:
    """One label's curve, and its height at the number. `note` explains a borrowed variance."""

    label: Label
    mean: str
    variance: str
    density: str
    note: str


@dataclass(frozen=True)
class Measure:
    """`name` reads "height = 6"."""

    name: str
    column: str
    number: str
    chart: charts.Bells | None
    lines: list[Line]


def measure(name: str, labels: Sequence[Label], terms: Sequence[bayes.Term], style: str) -> Measure:
    """Write out a number column's term, given for each label."""
    curves = [term.bell for term in terms if term.bell]
    lines = [
        Line(
            label=label,
            mean=notation.located(bell.mean, bell.deviation),
            variance=written_variance(bell),
            density=notation.figure(None, term.plain_log, style).text,
            note=bell.note,
        )
        for label, term, bell in zip(labels, terms, curves, strict=True)
    ]
    return Measure(name, terms[0].column_name, terms[0].feature, charts.bells(labels, curves), lines)


def written_variance(bell: bayes.Bell) -> str:
    """A variance or, where a float cannot hold it, the square of the deviation."""
    if bell.variance:
        return notation.amount(bell.variance, VARIANCE_DIGITS)
    return f"({notation.amount(bell.deviation, VARIANCE_DIGITS)})²"
