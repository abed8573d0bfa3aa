"""Dividing a sample between tuning and judging, by its contents and never by its order."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from classifier.bayes import leave_one_out
from classifier.bayes.table import Table, feature_columns

FOLDS = 5
NESTED_EXAMPLES = 2_500
ENOUGH_JUDGED = 6_000
LARGEST_FOLD = 10_000


@dataclass(frozen=True, eq=False)
class Folds:
    """The sample in a fixed shuffled order. Copies share a fold, and folds 0 to `judged` − 1 are judged.

    A small sample is `nested`: every fold is judged, by a tuning of its own on the other folds.
    In a larger one the choices are made once, on the folds that are never judged.
    """

    table: Table
    truth: np.ndarray
    leaving: sparse.csr_array
    fold: np.ndarray
    judged: int
    distinct: int

    @classmethod
    def of(cls, sample: Table, labels: tuple[str, ...]) -> "Folds":
        contents = pl.struct(*map(str, feature_columns(sample.columns)), "label").hash()
        hashes = sample.frame.select(hash=contents)
        keys = hashes.select(pl.struct("hash", repeat=pl.int_range(pl.len()).over("hash")).hash())
        table = sample.take(np.argsort(keys.to_series().to_numpy(), kind="stable"))
        truth, groups = table.label_indexes(labels), leave_one_out.copy_groups(table)

        # Dealing the groups out label by label gives every fold its share of each label.
        firsts = np.flatnonzero(groups == np.arange(len(table)))
        folds = max(FOLDS, math.ceil(len(firsts) / LARGEST_FOLD))
        dealt = np.zeros(len(table), int)
        dealt[firsts[np.argsort(truth[firsts], kind="stable")]] = np.arange(len(firsts)) % folds
        judged = FOLDS
        if len(firsts) > NESTED_EXAMPLES:
            judged = min(math.ceil(ENOUGH_JUDGED * folds / len(firsts)), 3)
        leaving = leave_one_out.leavers(groups, truth, len(labels))
        return cls(table, truth, leaving, dealt[groups], judged, len(firsts))

    @property
    def nested(self) -> bool:
        return self.judged == FOLDS

    def affordable(self, wanted: np.ndarray, text_bytes: int, cells: int) -> np.ndarray:
        """The first of the wanted rows that fit budgets of text and of scores. Many labels or columns
        make each row dearer."""
        rows, labels = np.flatnonzero(wanted), self.leaving.shape[1]
        evidence = [column.evidence for column in self.table.columns if column.is_feature]
        shared_weights = len(evidence) + 15 * evidence.count("words")
        rows = rows[: max(cells * 16 // (max(labels, 8) * max(shared_weights, 16)), 200)]
        spent = np.cumsum(self.table.text_bytes()[rows])
        return rows[: max(int(np.searchsorted(spent, text_bytes * 32 // max(labels, 32))), 20)]
