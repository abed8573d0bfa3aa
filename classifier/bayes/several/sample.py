"""The examples that a model is judged and tuned on, chosen by their contents and never by their order."""

from dataclasses import dataclass

import numpy as np

from classifier.bayes import copies
from classifier.bayes.counts import Plan
from classifier.bayes.several import label_sets
from classifier.bayes.table import Table

FOLDS = 5
NO_FOLD = -1
# A score is one row's for one label.
JUDGING = {"rows": 10_000, "scores": 1_000_000, "text_bytes": 2_500_000}
FITTING = {"rows": 20_000, "scores": 10_000_000, "text_bytes": 5_000_000}
_FEWEST_ROWS = 200


@dataclass(frozen=True, eq=False)
class Sample:
    """`table` is the start of the `whole`, and `truth` and `fold` follow its rows.

    The first `judged` of them are drawn at random. The rest are taken from each label in turn, so that a
    rare label has examples to fit, and are no fair test.
    `aligned` is the whole with its near-copies made exact, and `groups` gives each row its first copy.
    """

    whole: Table
    aligned: Table
    groups: np.ndarray
    judged: int
    table: Table
    truth: np.ndarray
    fold: np.ndarray

    @classmethod
    def draw(cls, table: Table, plan: Plan) -> "Sample":
        """Take as many rows as the budgets allow, and deal the judged ones out. Copies share a fold."""
        labels = len(plan.labels)
        shuffled = table.take(label_sets.table_of_sets(table).shuffled_rows())
        judged = _affordable(shuffled, labels, **JUDGING)
        turns = label_sets.turns(label_sets.truth_of(shuffled, plan.labels))
        turns[:judged] = 0
        whole = shuffled.take(np.argsort(turns, kind="stable"))
        drawn = whole.take(slice(_affordable(whole, labels, **FITTING)))
        truth = label_sets.truth_of(drawn, plan.labels)

        aligned = copies.align(label_sets.table_of_sets(whole), plan.cutting, labels)
        exact = whole
        if len(aligned.changed):
            exact = label_sets.with_labels(aligned.table, whole.frame["label"])
        fold = _deal(aligned.groups[: len(drawn)], truth[:judged])
        return cls(whole, exact, aligned.groups, judged, drawn, truth, fold)

    @property
    def judged_table(self) -> Table:
        """The rows that the estimate is made from."""
        return self.table.take(slice(self.judged))


def _affordable(table: Table, labels: int, *, rows: int, scores: int, text_bytes: int) -> int:
    by_text = int(np.searchsorted(np.cumsum(table.text_bytes()), text_bytes))
    return min(max(min(rows, scores // labels, by_text), _FEWEST_ROWS), len(table))


def _deal(groups: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Deal the rows that `truth` covers by their rarest label, so that every fold has its share of each."""
    originals = np.unique(groups[: len(truth)])
    rank_by_size = truth.sum(axis=0).argsort(kind="stable").argsort()
    rarest = np.where(truth[originals], rank_by_size, len(rank_by_size)).min(axis=1)
    dealt = np.full(len(groups), NO_FOLD)
    dealt[originals[np.argsort(rarest, kind="stable")]] = np.arange(len(originals)) % FOLDS
    return dealt[groups]
