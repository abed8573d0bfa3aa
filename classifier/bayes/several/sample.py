"""The examples that a model is judged and tuned on, chosen by their contents and never by their order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from classifier.bayes import copies
from classifier.bayes.counts import Plan
from classifier.bayes.several import label_sets
from classifier.bayes.table import Table

FOLDS = 5
MOST_ROWS = 20_000
MOST_SCORES = 1_000_000  # rows × labels
MOST_TEXT_BYTES = 3_000_000
_FEWEST_ROWS = 200


@dataclass(frozen=True, eq=False)
class Sample:
    """`truth` is rows by labels. Copies share a number in `groups`, and share a fold.

    `shuffled` is the whole table, of which the sample is the start. `aligned` is the same rows with their
    near-copies made exact. `fold_of_all` has the fold of every row that is a copy of one in the sample, and
    −1 for the others.
    """

    shuffled: Table
    aligned: Table
    table: Table
    truth: np.ndarray
    groups_of_all: np.ndarray
    fold_of_all: np.ndarray

    @classmethod
    def draw(cls, table: Table, plan: Plan) -> "Sample":
        """Shuffle the table and take as much as the budgets allow, dealing each label out over the folds."""
        shuffled = table.take(label_sets.table_of_sets(table).shuffled_rows())
        aligned = copies.align(label_sets.table_of_sets(shuffled), plan.cutting)
        affordable = int(np.searchsorted(np.cumsum(shuffled.text_bytes()), MOST_TEXT_BYTES))
        size = max(min(affordable, MOST_ROWS, MOST_SCORES // len(plan.labels)), _FEWEST_ROWS)
        drawn = shuffled.take(slice(size))
        truth = label_sets.truth_of(drawn, plan.labels)

        originals = np.unique(aligned.groups[:size])
        rarest = np.where(truth, truth.sum(axis=0).argsort(kind="stable").argsort(), truth.shape[1]).min(
            axis=1
        )
        dealt = np.full(len(table), -1)
        dealt[originals[np.argsort(rarest[originals], kind="stable")]] = np.arange(len(originals)) % FOLDS
        exact = label_sets.with_labels(aligned.table, shuffled.frame["label"])
        return cls(shuffled, exact, drawn, truth, aligned.groups, dealt[aligned.groups])

    def __len__(self) -> int:
        return len(self.table)

    @property
    def groups(self) -> np.ndarray:
        """For each row of the sample, the first that is a copy of it."""
        return self.groups_of_all[: len(self)]

    @property
    def fold(self) -> np.ndarray:
        """The fold of each row of the sample."""
        return self.fold_of_all[: len(self)]

    @property
    def has_near_copies(self) -> bool:
        """Whether `aligned` differs from the real rows."""
        return not self.aligned.frame.drop("label").equals(self.shuffled.frame.drop("label"))

    def with_copies(self) -> Table:
        """The aligned rows of the sample, followed by their copies outside it."""
        return Table(self.aligned.columns, self.aligned.frame.filter(pl.Series(self.fold_of_all >= 0)))
