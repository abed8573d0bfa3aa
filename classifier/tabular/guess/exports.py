"""What survey and labelling programs add to their exports: rows of the header, and columns of bookkeeping."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from classifier import dates
from classifier.tabular.answers import ticks
from classifier.tabular.guess.kinds import ID_NAME
from classifier.tabular.names import key
from classifier.tabular.numbers import is_number

_QUESTION_NUMBER = re.compile(r"Q(ID)?\d+[\w.#]*")
_SURVEYMONKEY_OWN = frozenset({"Open-Ended Response", "Other (please specify)"})

# By program: the columns that show that a file is its export, and those that say nothing of an example.
_BOOKKEEPING = {
    "Qualtrics": (
        {"responseid", "startdate"},
        {"status", "ipaddress", "progress", "duration (in seconds)", "finished", "responseid"}
        | {"recipientlastname", "recipientfirstname", "recipientemail", "externalreference"}
        | {"locationlatitude", "locationlongitude", "distributionchannel", "userlanguage"},
    ),
    "SurveyMonkey": (
        {"respondent id", "collector id"},
        {"respondent id", "collector id", "ip address", "email address", "first name", "last name"},
    ),
    "an inbox": (
        {"predicted", "sorted under", "decided by"},
        {"submission", "predicted", "probability", "status", "version", "reviewed by", "sorted under"}
        | {"decided by", "came by", "caller's id", "other fields"},
    ),
    "Label Studio": (
        {"annotation_id", "annotator"},
        {"id", "annotation_id", "annotator", "lead_time", "agreement", "created_at", "updated_at"},
    ),
}


class _Column(NamedTuple):
    """A column's name, its cell in the row under the names, and the filled cells below that."""

    name: str
    cell: str
    below: Sequence[str]

    @property
    def is_novel(self) -> bool:
        return self.cell not in self.below

    @property
    def is_tick_box(self) -> bool:
        """A ticked box repeats its own heading."""
        return set(self.below) == {self.cell}

    @property
    def holds_ticks(self) -> bool:
        """Whether the cell names a column of ticks."""
        return ticks.state(self.cell) is None and None not in map(ticks.state, set(self.below))


def bookkeeping(names: Sequence[str]) -> dict[int, str]:
    """The columns that a program added for itself, each with that program's name."""
    keys = list(map(key, names))
    return {
        index: program
        for program, (signs, own) in _BOOKKEEPING.items()
        if signs <= set(keys)
        for index, name in enumerate(keys)
        if name in own
    }


def ends_qualtrics_header(row: Sequence[str]) -> bool:
    """Whether the row is the last of the three that head Qualtrics' CSV."""
    return any(re.match(r'\s*\{\s*"ImportId"', cell) for cell in row)


def extra_header_rows(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """How many of the rows below the heading are still part of a survey's header."""
    for count, row in enumerate(rows[:2], 1):
        if ends_qualtrics_header(row):
            return count
    if not rows:
        return 0
    first = [cell.strip() for cell in rows[0]]
    columns = [
        _Column(
            name.strip(),
            cell,
            [text for row in rows[1:] if index < len(row) and (text := row[index].strip())],
        )
        for index, (name, cell) in enumerate(zip(heading, first, strict=False))
    ]
    if any(column.cell in _SURVEYMONKEY_OWN and column.is_novel for column in columns):
        return 1
    if len(rows) < 2:  # nobody has answered
        return 1 if "Response" in first and any(column.cell and not column.name for column in columns) else 0
    filled = [column for column in columns if column.cell]
    if all(column.is_novel for column in filled) and any(_continues_header(*column) for column in filled):
        return 1
    return 1 if _names_boxes_or_grids(columns) else 0


def _names_boxes_or_grids(columns: Sequence[_Column]) -> bool:
    """Whether the row names the parts of questions that each stand above several columns."""
    if not all(column.is_novel or column.is_tick_box for column in columns if column.cell):
        return False
    parts = [column for column in columns[1:] if not column.name and column.below]
    if not parts or not columns[0].name or not all(part.cell for part in parts):
        return False
    if any(column.cell == "Response" and column.is_novel for column in columns):
        return True
    if len(parts) > 1 and all(part.is_tick_box or part.holds_ticks for part in parts):
        return any(column.name and column.below and not column.cell for column in columns)
    return any(ID_NAME.fullmatch(column.name) and column.below and not column.cell for column in columns)


def full_names(heading: Sequence[str], parts: Sequence[str]) -> list[str]:
    """The columns' names, where a question stands above several and the row below names each part."""
    names = list(heading)
    question = None
    for index, (name, part) in enumerate(zip(heading, parts, strict=False)):
        if name.strip():
            question = index
        elif part.strip() and question is not None:
            for place in (question, index):
                names[place] = " - ".join(filter(None, [heading[question].strip(), parts[place].strip()]))
    return names


def _continues_header(name: str, cell: str, below: Sequence[str]) -> bool:
    """Whether the cell is SurveyMonkey's mark for a choice, or the wording of Qualtrics' column."""
    if not below:
        return False
    if cell == "Response" or (cell != name and key(cell).replace(" ", "") == key(name)):
        return True
    closed = len(set(below)) <= len(below) / 2 or all(map(is_number, below)) or all(map(dates.is_date, below))
    worded = cell.endswith(("?", ":")) or len(cell.split()) > 1 + max(len(each.split()) for each in below)
    return bool(_QUESTION_NUMBER.fullmatch(name)) and closed and worded
