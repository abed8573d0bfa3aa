"""Finding single labels that are written as a column each, with a 1 under the label that a row has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from classifier.tabular.answers.ticks import plain_state

_FEWEST_ROWS = 4
_MOST_LEFT_OUT = 30  # with more columns of flags than this, none is tried as the odd one out
_STRAY_SHARE = 0.02  # of rows with several ones, or of cells that are no flags
_MARKED_SHARE = 0.8  # of rows with exactly one


@dataclass(frozen=True)
class Group:
    """Some columns of flags, and how many of the sample's rows have one of them set, or several."""

    indexes: tuple[int, ...]
    rows: int
    single: int
    several: int

    @property
    def is_one_hot(self) -> bool:
        return self.several <= self.rows * _STRAY_SHARE and self.single >= self.rows * _MARKED_SHARE


def find(rows: Sequence[Sequence[str]], among: Sequence[int]) -> Group | None:
    """The flags that make one label between them. Failing that, all the flags, if there are three or more."""
    if len(rows) < _FEWEST_ROWS:
        return None
    flags = [index for index in among if _holds_flags(rows, index)]
    ones = [{index for index in flags if _is_on(row[index])} for row in rows]
    used = set().union(*ones)
    if len(used) < 2:
        return None
    flags = [index for index in flags if index in used or any(row[index] for row in rows)]
    for indexes in _candidates(flags):
        group = _group(indexes, ones)
        if group.is_one_hot and len(used.intersection(indexes)) > 1:
            return group
    whole = _group(flags, ones)
    return whole if len(flags) > 2 and whole.several else None


def _is_on(cell: str) -> bool:
    return plain_state(cell) is True


def _is_flag(cell: str) -> bool:
    return plain_state(cell) is not None


def _holds_flags(rows: Sequence[Sequence[str]], index: int) -> bool:
    """A stray cell, such as a total, makes a bad row later, which is better than a wrong label now."""
    allowed = max(int(len(rows) * _STRAY_SHARE), 1) if len(rows) > _FEWEST_ROWS else 0
    strays = (row for row in rows if not _is_flag(row[index]))
    return len(list(islice(strays, allowed + 1))) <= allowed


def _candidates(flags: list[int]) -> Iterator[list[int]]:
    """All the flags, then each run of neighbours, then all but one."""
    yield flags
    for _, run in groupby(enumerate(flags), key=lambda pair: pair[1] - pair[0]):
        yield [index for _, index in run]
    if len(flags) <= _MOST_LEFT_OUT:
        for odd in flags:
            yield [index for index in flags if index != odd]


def _group(indexes: list[int], ones: list[set[int]]) -> Group:
    counts = [len(row.intersection(indexes)) for row in ones]
    single = counts.count(1)
    return Group(tuple(indexes), len(counts), single, len(counts) - single - counts.count(0))
