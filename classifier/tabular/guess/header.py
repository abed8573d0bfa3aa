"""Where the table starts in a sheet or a delimited file, and whether its first row is a header."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

from classifier import dates
from classifier.tabular.answers import ticks
from classifier.tabular.answers.questions import marked_columns
from classifier.tabular.guess import exports, non_data_rows
from classifier.tabular.guess.kinds import ID_NAME
from classifier.tabular.layout import Choices
from classifier.tabular.names import LABEL_NAMES, TEXT_NAMES, USUAL_NAMES, key, shortened
from classifier.tabular.numbers import is_missing, is_number
from classifier.tabular.source import Record

MOST_TITLES = 20
NUMBERED = re.compile(r"(v|x|var|col|column|field)[ _]?\d{1,3}", re.IGNORECASE)
LONGEST_QUESTION = 1_000
SURE = 2  # the evidence that makes a header of a row that is not the first


@dataclass(frozen=True)
class Table:
    titles: list[Record]
    heading: list[str] | None
    start: int
    margin: int
    width: int
    asides: dict[int, str]
    doubtful: bool = False  # whether the first row could as well be what it was not taken for
    full_names: list[str] | None = None  # where a second row of the header adds to the first


def locate(sample: list[Record], choices: Choices, separator: str | None) -> Table:
    if choices.header is not False and _has_row_names([cells for _, cells in sample], separator):
        line, names = sample[0]
        sample = [(line, ["", *(names if separator else names[:-1])]), *sample[1:]]
    top = _top(sample, choices, ragged=separator is not None)
    rows = [cells for _, cells in sample[top:]]
    header = _is_header(rows, choices) if choices.header is None else choices.header
    doubtful = choices.header is None and _is_close(rows, header, choices)
    usual = len(rows[0]) if header else Counter(map(len, rows)).most_common(1)[0][0]
    used = [index for row in rows for index, cell in enumerate(row[:usual]) if cell.strip()] or [0]
    margin, end = min(used), max(used) + 1
    heading = rows[0][margin:end] if header else None
    start = sample[top][0] + header
    body = sample[top + header :]
    extra = exports.extra_header_rows(rows[0], rows[1:]) if header else 0
    asides = {line: non_data_rows.MORE_HEADER for line, _ in body[:extra]}
    asides |= non_data_rows.find(body[extra:])
    full_names = exports.full_names(heading, rows[1][margin:end]) if heading and extra else None
    return Table(sample[:top], heading, start, margin, end - margin, asides, doubtful, full_names)


def _is_close(rows: list[list[str]], header: bool, choices: Choices) -> bool:
    """Whether the first row could as well be what it was not taken for."""
    if header:
        return _evidence(rows, choices) < 1 and not marked_columns(rows[0])
    return any(vote > 0 for vote in _votes(rows, choices)) and not any(map(is_number, rows[0]))


def _has_row_names(rows: list[list[str]], separator: str | None) -> bool:
    """R's write.table starts each row with its name, and gives that column no cell in the header."""
    first, *rest = rows
    numbered = all(row[0].strip().isdecimal() for row in rest)
    if separator is None:
        # In a sheet, the header of such a file ends in a blank.
        if first[-1] or not numbered or key(first[0]) in ("id", "name") or ID_NAME.fullmatch(first[0]):
            return False
        first = first[:-1]
    longer = all(len(row) == len(first) + 1 for row in rest) and any(row[-1] for row in rest)
    if not (longer and len(first) > 1 and all(first) and len({row[0] for row in rest}) == len(rest) > 1):
        return False
    if separator is None:
        return [row[0] for row in rest] == [str(number) for number in range(1, len(rows))] and _ends_in_label(
            first
        )
    # Otherwise every text could have a comma, and lack its quotes.
    return (
        separator in ("\t", " ") or numbered or (len(rest) > 2 and not any(row[1][:1] == " " for row in rest))
    )


def _ends_in_label(names: list[str]) -> bool:
    return key(names[0]) in TEXT_NAMES or key(names[-1]) in LABEL_NAMES


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _top(sample: list[Record], choices: Choices, ragged: bool) -> int:
    """How many records stand above the table. Ragged rows end at their own last cell."""
    rows = [cells for _, cells in sample[:200]]
    if _names(rows[0], choices) >= 2 or marked_columns(rows[0]):
        return 0
    for index, cells in enumerate(rows[2:MOST_TITLES]):
        if exports.ends_qualtrics_header(cells):
            return index
    body = rows[min(MOST_TITLES, len(rows) // 2) :]
    full, width = median(map(_filled, body)), Counter(map(len, body)).most_common(1)[0][0]

    def is_title(cells: list[str]) -> bool:
        sparse = _filled(cells) < min(2, full) or _filled(cells) <= full / 2 or cells[0].startswith("# ")
        return sparse or (ragged and len(cells) < width)

    first = next((index for index, cells in enumerate(rows[:MOST_TITLES]) if not is_title(cells)), 0)
    for index, cells in enumerate(rows[:first]):
        # A survey's questions leave their row mostly blank, if each stands above a wide grid.
        if _filled(cells) > 1 and exports.extra_header_rows(cells, rows[index + 1 :]):
            return index
    if _evidence(rows[first:], choices) < SURE or not _names(rows[first], choices):
        for index in range(first + 1, min(len(rows) - 1, first + 6)):
            after_gap = sample[index][0] > sample[index - 1][0] + 1
            named = _names(rows[index], choices) >= (1 if after_gap else 2)
            if named and not is_title(rows[index]) and _evidence(rows[index:], choices) >= SURE:
                return index
    if not first or (_names(rows[0], choices) and not _names(rows[first], choices) and _fits(rows[0], width)):
        return 0
    apart = sample[first][0] > sample[first - 1][0] + 1
    if choices.header is False:
        return first if apart else 0
    short = ragged and all(len(cells) < width for cells in rows[:first])
    return first if apart or _evidence(rows[first:], choices) >= (0 if short else SURE) else 0


def _fits(cells: list[str], width: int) -> bool:
    return len(cells) == width or any(key(cell) in USUAL_NAMES for cell in cells[1:])


def _names(cells: list[str], choices: Choices) -> int:
    return len({key(cell[:300]) for cell in cells} & (USUAL_NAMES | choices.named()))


def _is_header(rows: list[list[str]], choices: Choices) -> bool:
    if {key(shortened(cell)) for cell in rows[0]} & choices.named() or marked_columns(rows[0]):
        return True
    # With columns to expect, a header would most likely have named one of them.
    return _evidence(rows, choices) >= (SURE if choices.expected else 0)


def _evidence(rows: list[list[str]], choices: Choices) -> float:
    """Above zero if the first row looks like the names of the others, below if it looks like one of them."""
    first, rest = rows[0], rows[1:]
    if len(first) > 1 and len(rest) > 1 and first == [str(index) for index in range(len(first))]:
        return -SURE if all(map(is_number, rest[0])) else SURE
    if exports.extra_header_rows(first, rest):
        return SURE
    return sum(_votes(rows, choices))


def _votes(rows: list[list[str]], choices: Choices) -> list[float]:
    first, *rest = rows
    known = USUAL_NAMES | choices.named()
    votes = []
    for index, cell in enumerate(map(str.strip, first[:50])):
        below = [row[index].strip() for row in rest if index < len(row) and row[index].strip()]
        # A survey's ticked box repeats its heading, so that says nothing.
        is_box = set(below) == {cell} and len(below) < len(rest) and ticks.state(cell) is None
        if cell and not is_box:
            votes.append(_vote(cell, below, known))
    return votes


def _vote(cell: str, below: list[str], known: frozenset[str]) -> float:
    if key(cell[:300]) in known and below.count(cell) <= len(below) / 20 + (len(below) > 2):
        return 4
    if cell in below or is_missing(cell):
        return -2
    values = [value for value in below[:100] if not is_missing(value)]
    if values and all(map(dates.is_date, values)):
        return -2 if dates.is_date(cell) else 4
    numeric = sum(map(is_number, values)) > len(values) * 0.7
    if is_number(cell):
        is_year = cell.isdecimal() and 1900 <= int(cell) <= 2100
        return -0.5 if is_year else -2
    if numeric or (NUMBERED.fullmatch(cell) and not any(map(NUMBERED.fullmatch, values))):
        return 2
    words = len(cell.split())
    if len(cell) > LONGEST_QUESTION:
        return -4
    if len(below) >= 4 and len(set(below)) <= len(below) / 2:
        return 1.5 if len(below) >= 10 else 0.5
    if not values:
        return -1 if words > 2 else 0
    if cell.endswith("?") and not any(value.endswith("?") for value in values):
        return 0  # a survey's question, however long
    if _has_digit(cell) != all(map(_has_digit, values)):
        return -0.5 if _has_digit(cell) else 1
    if words == 1 and len(cell) < median(map(len, values)) / 2:
        return 1
    return -1 if words > 2 or _has_digit(cell) else -0.5 * (words - 1)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text[:50]))
