"""All of a model's word counts in memory, for answering single inputs with no query and no decoding."""

from collections.abc import Iterator, Mapping, Sequence, ValuesView
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from classifier.bayes.vocabulary import Tally, WordCount

_BYTES_PER_WORD = 200  # its string, its place and its weight as Python objects


class HeldRow(Mapping[int, int]):
    """One word's counts by label: a row of a matrix, which becomes a dict only if it is read as one."""

    def __init__(self, matrix: sparse.csr_array, place: int) -> None:
        self.matrix = matrix
        self.place = place

    @cached_property
    def _counts(self) -> dict[int, int]:
        entries = slice(self.matrix.indptr[self.place], self.matrix.indptr[self.place + 1])
        return dict(
            zip(self.matrix.indices[entries].tolist(), self.matrix.data[entries].tolist(), strict=True)
        )

    def __getitem__(self, label: int) -> int:
        return self._counts[label]

    def __iter__(self) -> Iterator[int]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    # Mapping's own forms of these take several times as long.
    def get(self, label: int, default: int | None = None) -> int | None:  # type: ignore[override]
        return self._counts.get(label, default)

    def values(self) -> ValuesView[int]:
        return self._counts.values()


class HeldCounts:
    """A `Lookup` over each counted column's tally. Threads may share it."""

    def __init__(self, tallies: Mapping[int, Tally]) -> None:
        self._matrices = {column: tally.counts for column, tally in tallies.items()}
        self._words = {column: _places_and_weights(tally) for column, tally in tallies.items()}

    def __call__(self, keys: Sequence[tuple[int, str]]) -> list[WordCount]:
        rows = []
        for column, word in keys:
            if found := self._words[column].get(word):
                place, weight = found
                rows.append(WordCount(column, word, HeldRow(self._matrices[column], place), weight))
        return rows

    @property
    def size(self) -> int:
        """Roughly how many bytes it takes."""
        entries = sum(matrix.data.nbytes + matrix.indices.nbytes for matrix in self._matrices.values())
        return entries + _BYTES_PER_WORD * sum(map(len, self._words.values()))


def dense_rows(rows: Sequence[HeldRow]) -> np.ndarray:
    """Give some rows of one matrix as an array. SciPy's own indexing takes longer than the calculation."""
    matrix = rows[0].matrix
    places = np.array([row.place for row in rows])
    starts = matrix.indptr[places]
    sizes = matrix.indptr[places + 1] - starts
    owners = np.repeat(np.arange(len(rows)), sizes)
    entries = np.arange(len(owners)) + (starts - (np.cumsum(sizes) - sizes))[owners]
    counts = np.zeros((len(rows), matrix.shape[1]))
    counts[owners, matrix.indices[entries]] = matrix.data[entries]
    return counts


def _places_and_weights(tally: Tally) -> dict[str, tuple[int, float | None]]:
    weights = pl.Series(tally.weights_or(np.nan), nan_to_null=True).to_list()
    return dict(zip(tally.words.to_list(), enumerate(weights), strict=True))
