"""Rows at the top and the foot of a table that are no examples: units, totals and Markdown's marks."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import get_args

from classifier.tabular.layout import Mark
from classifier.tabular.numbers import is_missing, is_number, reading
from classifier.tabular.source import Broken, Record

RULE = re.compile(r":?-{3,}:?")
MORE_HEADER = "a further row of the header"
TOTALS = "a row of totals"
FOOTNOTE = "a note below the totals"
FOOT_ROWS = 10  # the totals are looked for among this many last rows
TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|somme|totale|totaal|合计|合計|итого):?", re.IGNORECASE
)


def note(unit: str, number: int, what: str) -> str:
    return f"{unit.capitalize()} {number} was passed over as {what}."


def find(body: list[Record]) -> dict[int, str]:
    """What each such row is, by its number."""
    rows = [[cell.strip() for cell in cells] for _, cells in body]
    if len(rows) < 2 or len(rows[0]) < 2:
        return {}
    found = {}
    first = list(filter(None, rows[0]))
    if len(first) > 1 and all(map(RULE.fullmatch, first)):
        found[body[0][0]] = "a ruled line"
    elif _are_units(rows[0], rows[1:50]):
        found[body[0][0]] = "a row of units"
    if rows[-1] == ["```"]:
        found[body[-1][0]] = "the end of a code block"
    return found | foot(body, lambda: body)


def foot(last: Sequence[Record], read_table: Callable[[], Iterable[Record]]) -> dict[int, str]:
    """A row of totals among the table's last records, and the notes below it, by their numbers.

    The whole table is read only if a row calls itself a total.
    """
    below = list(last[-FOOT_ROWS:])
    notes = {}
    while below and len(filled := _filled(below[-1][1])) < 2:
        line, _ = below.pop()
        if filled:
            notes[line] = FOOTNOTE
    if not below or isinstance(below[-1][1], Broken):
        return {}
    line, cells = below[-1]
    if not TOTAL.fullmatch(_filled(cells)[0]):
        return {}
    above = (row for _, row in takewhile(lambda record: record[0] < line, read_table()))
    return {line: TOTALS, **dict(sorted(notes.items()))} if _are_totals(cells, above) else {}


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _column(rows: list[list[str]], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and not is_missing(row[index])]


def _are_units(row: list[str], below: list[list[str]]) -> bool:
    """Short words above the columns of numbers, and nothing above the others."""

    def is_unit(index: int, cell: str) -> bool:
        values = _column(below, index)
        word = cell == "-" or not (is_number(cell) or is_missing(cell))
        return word and len(cell) <= 12 and len(values) > 1 and all(map(is_number, values))

    gap = any(not cell and not all(map(is_number, _column(below, at))) for at, cell in enumerate(row))
    return gap and all(is_unit(index, cell) for index, cell in enumerate(row) if cell)


def _are_totals(row: list[str], above: Iterable[list[str]]) -> bool:
    """Whether the row adds up those above. With no blank cell, each must be a sum."""
    filled = _filled(row)
    claimed: dict[tuple[int, Mark], float] = {
        (index, mark): float(total)
        for index, cell in enumerate(row)
        for mark in get_args(Mark)
        if (total := reading(cell, mark))
    }
    sums, count = dict.fromkeys(claimed, 0.0), 0
    for cells in above:
        count += 1
        for index, mark in claimed:
            sums[index, mark] += float((index < len(cells) and reading(cells[index], mark)) or 0)
    added_up = {place for (place, mark), total in claimed.items() if _is_sum(total, sums[place, mark])}
    needed = len(row) - 1 if len(filled) == len(row) else 1
    return count > 1 and len(added_up) >= needed


def _is_sum(claimed: float, actual: float) -> bool:
    return math.isclose(claimed, actual, rel_tol=1e-3)
