"""How a version's labels divide over a column's values, ranges or bell curves, read from its counts."""

from dataclasses import dataclass

import numpy as np

from classifier import bayes
from classifier.bayes import formulas
from classifier.models import Version

MOST_VALUES = 50


@dataclass(frozen=True)
class Division:
    """The examples of each label that have one value. `word` is its stored feature, if it has one."""

    name: str
    counts: list[int]
    word: str | None = None

    @property
    def total(self) -> int:
        """The examples of all labels together."""
        return sum(self.counts)


@dataclass(frozen=True)
class Spread:
    """One label's numbers in a column, in the column's own units.

    `is_assumed` marks a deviation that the curve has only because the label's numbers give it none.
    """

    label: str
    examples: int
    mean: float
    deviation: float
    is_assumed: bool


def divisions(version: Version, part: bayes.Counted | bayes.Gaussian) -> list[Division]:
    """A category's commonest values, or a number's ranges in order, and then the blanks."""
    if isinstance(part, bayes.Gaussian):
        filled = part.sizes
        found = [Division("Any number", list(filled))]
    else:
        filled = part.totals
        found = _values(version, part)
    blanks = Division("Blank", np.subtract(version.model.examples, filled).tolist())
    if blanks.total:
        found.append(blanks)
    return found


def spreads(model: bayes.Model, part: bayes.Gaussian) -> list[Spread]:
    """The bell curve of each label that has a number in the column."""
    bells = formulas.bells_of(part)
    means = part.centre + part.scale * bells.means
    deviations = part.scale * np.sqrt(bells.variances)
    are_assumed = (np.array(part.sizes) == 1) | bells.floored
    curves = zip(
        model.labels, part.sizes, means.tolist(), deviations.tolist(), are_assumed.tolist(), strict=True
    )
    return [Spread(*curve) for curve in curves if curve[1]]


def _values(version: Version, part: bayes.Counted) -> list[Division]:
    model = version.model
    rows = list(version.word_counts.filter(column=part.column).order_by("-total", "word")[:MOST_VALUES])
    if part.reading.edges is not None:
        rows.sort(key=lambda row: int(row.word))
    found = []
    unlisted = np.array(part.totals)
    for row in rows:
        by_label = bayes.WordCount.from_row(row.column, row.word, row.counts, None).counts
        counts = [by_label.get(label, 0) for label in range(len(model.labels))]
        found.append(Division(bayes.describe(model, row.column, row.word).text, counts, row.word))
        unlisted -= counts
    if unlisted.any():
        found.append(Division(f"The other {part.size - len(rows):,}", unlisted.tolist()))
    return found
