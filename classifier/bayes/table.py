"""Many examples at once, held column by column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from classifier.bayes.model import Reading
from classifier.columns import Cells, Column

_TEXT_AT_ONCE = 56_000_000
_CELLS_AT_ONCE = 6_000_000

Labels = Sequence[str | None] | pl.Series
Numbers = Sequence[int] | pl.Series


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` has `number`, `label`, and a string column named by its index for each feature column.

    Numbers default to 1, 2, 3… Rows without a label take no part in training or evaluation.
    """

    columns: tuple[Column, ...]
    frame: pl.DataFrame

    @classmethod
    def from_rows(
        cls,
        columns: Sequence[Column],
        rows: Sequence[Cells],
        labels: Labels | None = None,
        numbers: Numbers | None = None,
    ) -> "Table":
        """A row shorter than `columns` ends in blanks."""
        cells = [
            pl.Series(str(index), [row[index] if index < len(row) else None for row in rows], pl.String)
            for index in feature_columns(columns)
        ]
        return cls._of(columns, cells, len(rows), labels, numbers)

    @classmethod
    def from_json(
        cls,
        columns: Sequence[Column],
        cells_json: Sequence[str] | pl.Series,
        labels: Labels | None = None,
        numbers: Numbers | None = None,
    ) -> "Table":
        """Each row is the text of a JSON array of strings and nulls."""
        rows = pl.Series(values=cells_json, dtype=pl.String).str.json_decode(pl.List(pl.String))
        cells = [
            rows.list.get(index, null_on_oob=True).alias(str(index)) for index in feature_columns(columns)
        ]
        return cls._of(columns, cells, len(rows), labels, numbers)

    @classmethod
    def from_series(
        cls,
        columns: Sequence[Column],
        cells: Sequence[pl.Series],
        labels: Labels | None = None,
        numbers: Numbers | None = None,
    ) -> "Table":
        """One Polars series of strings for each of `columns`."""
        named = [cells[index].cast(pl.String).alias(str(index)) for index in feature_columns(columns)]
        return cls._of(columns, named, len(cells[0]), labels, numbers)

    @classmethod
    def concat(cls, tables: Iterable["Table"]) -> "Table":
        """Takes one table or more, all with the same columns."""
        parts = list(tables)
        return cls(parts[0].columns, pl.concat([part.frame for part in parts], rechunk=True))

    @classmethod
    def _of(
        cls,
        columns: Sequence[Column],
        cells: list[pl.Series],
        size: int,
        labels: Labels | None,
        numbers: Numbers | None,
    ) -> "Table":
        number = pl.Series("number", np.arange(1, size + 1) if numbers is None else numbers, pl.Int64)
        label = pl.Series("label", [None] * size if labels is None else labels, pl.String)
        return cls(tuple(columns), pl.DataFrame([number, label, *cells]))

    def __len__(self) -> int:
        return self.frame.height

    def cells(self, column: int) -> pl.Series:
        return self.frame[str(column)]

    def take(self, rows: np.ndarray | slice) -> "Table":
        return Table(self.columns, self.frame[rows])

    def text_bytes(self) -> np.ndarray:
        """How long each row's texts are, together."""
        texts = [index for index, column in enumerate(self.columns) if column.is_text]
        lengths = (self.cells(index).str.len_bytes().fill_null(0).to_numpy() for index in texts)
        return sum(lengths, np.zeros(len(self), np.int64))

    def pieces(self, readings: Sequence[Reading], labels: int = 1) -> list[slice]:
        """Slices whose features and scores fit in memory. There is always one, even of no rows."""
        recipes = [reading.recipe for reading in readings if reading.recipe]
        growth = max((1 + 4 * each.pairs + 4 * len(each.ngrams) for each in recipes), default=0)
        costs = self.text_bytes() * growth / _TEXT_AT_ONCE
        pieces = np.cumsum(np.maximum(costs, max(labels, len(self.columns)) / _CELLS_AT_ONCE)).astype(int)
        starts = [0, *(np.flatnonzero(np.diff(pieces)) + 1).tolist(), len(self)]
        return [slice(start, stop) for start, stop in pairwise(starts)]

    def labelled(self) -> "Table":
        if not self.frame["label"].has_nulls():
            return self
        return Table(self.columns, self.frame.drop_nulls("label"))

    def label_indexes(self, labels: Sequence[str]) -> np.ndarray:
        """Each row's place in `labels`, or −1."""
        places = self.frame["label"].cast(pl.Enum(labels), strict=False).to_physical()
        return places.cast(pl.Int64).fill_null(-1).to_numpy()


def feature_columns(columns: Sequence[Column]) -> list[int]:
    return [index for index, column in enumerate(columns) if column.is_feature]
