"""Rows at the top and the foot of a table that are no examples: units, totals and Markdown's marks."""

import math
import re
from collections.abc import Iterable
from typing import get_args

from classifier.tabular.layout import Mark
from classifier.tabular.numbers import is_missing, is_number, reading
from classifier.tabular.source import Record

RULE = re.compile(r":?-{3,}:?")
MORE_HEADER = "a further row of the header"
TOTALS = "a row of totals"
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
    elif are_totals(rows[-1], rows[:-1]):
        found[body[-1][0]] = TOTALS
    return found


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


def are_totals(row: list[str], above: Iterable[list[str]]) -> bool:
    """`above` is read only if the row calls itself a total."""
    filled = [cell.strip() for cell in row if cell.strip()]
    if not 1 < len(filled) < len(row) or not TOTAL.fullmatch(filled[0]):
        return False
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
    return count > 1 and any(math.isclose(claimed[each], sums[each], rel_tol=1e-3) for each in claimed)
