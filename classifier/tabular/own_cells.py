"""A file's own cells on their way back out. Each keeps its type, so that none is written as another."""

from collections.abc import Sequence
from typing import Any

from classifier.columns import Cells
from classifier.tabular.layout import Layout
from classifier.tabular.source import Native, Several, Truth
from classifier.tabular.writing import is_safe_as_number

_TYPES: dict[str, type[str]] = {"number": Native, "truth": Truth, "list": Several}
_TYPE_NAMES: dict[type, str] = {type_: name for name, type_ in _TYPES.items()}


def typed(rows: Sequence[Cells], layout: Layout) -> Sequence[Cells]:
    """Delimited text has no types, so a plain number in a column of numbers is given one.

    Any other cell stays text: as a number, 007 would lose its zeros, and a German 1.234 its meaning.
    """
    if layout.separator is None or layout.decimal != ".":
        return rows
    numeric = [index for index, column in enumerate(layout.columns) if column.is_number]
    if not numeric:
        return rows
    marked = list(map(list, rows))
    for row in marked:
        for index in numeric:
            if (cell := row[index]) and is_safe_as_number(cell):
                row[index] = Native(cell)
    return marked


def to_json(row: Cells) -> list[Any]:
    """The row for JSON, where a cell that is more than text is a pair of its type and its spelling."""
    return [[_TYPE_NAMES[type(cell)], str(cell)] if type(cell) in _TYPE_NAMES else cell for cell in row]


def from_json(row: Sequence[Any]) -> Cells:
    return [_TYPES[cell[0]](cell[1]) if type(cell) is list else cell for cell in row]
