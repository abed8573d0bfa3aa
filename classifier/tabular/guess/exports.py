"""What survey and labelling programs add to their exports: rows of the header, and columns of bookkeeping."""

import re
from collections.abc import Sequence

from classifier import dates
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
    "Label Studio": (
        {"annotation_id", "annotator"},
        {"id", "annotation_id", "annotator", "lead_time", "agreement", "created_at", "updated_at"},
    ),
}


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
    # Each of the first row's cells that is unlike any below it, with its column's name and cells.
    novel = []
    for index, (name, cell) in enumerate(zip(heading, first, strict=False)):
        below = [row[index].strip() for row in rows[1:] if index < len(row) and row[index].strip()]
        if cell and cell not in below:
            novel.append((name.strip(), cell, below))
    if any(cell in _SURVEYMONKEY_OWN for _, cell, _ in novel):
        return 1
    if len(rows) < 2 or len(novel) < sum(map(bool, first)):
        return 0
    return 1 if any(_continues_header(*column) for column in novel) else 0


def _continues_header(name: str, cell: str, below: Sequence[str]) -> bool:
    """Whether the cell is SurveyMonkey's mark for a choice, or the wording of Qualtrics' column."""
    if not below:
        return False
    if cell == "Response" or (cell != name and key(cell).replace(" ", "") == key(name)):
        return True
    closed = len(set(below)) <= len(below) / 2 or all(map(is_number, below)) or all(map(dates.is_date, below))
    worded = cell.endswith(("?", ":")) or len(cell.split()) > 1 + max(len(each.split()) for each in below)
    return bool(_QUESTION_NUMBER.fullmatch(name)) and closed and worded
