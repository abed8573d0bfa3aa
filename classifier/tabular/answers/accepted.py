"""The columns that say which of a question's answers are not a person's."""

import re
from collections.abc import Iterable, Sequence

from classifier.columns import Cells
from classifier.tabular.names import key, tidy

BY_PERSON, BY_MODEL, BY_TOPIC = "person", "model", "topic"
_LONGEST_STEM = 180  # so that the heading is within the limit for a name
_FILLED_IN = re.compile(r"(.+) \(filled in\)")


def heading(question: str) -> str:
    """The heading under which an export says where a question's accepted answers came from."""
    return f"{tidy(question)[:_LONGEST_STEM].rstrip()} (accepted from)"


def find(names: Sequence[str], values: Sequence[Iterable[str]]) -> dict[int, int]:
    """The place of each such column, by that of its answers. One with any other word is the file's own."""
    places = {key(name): place for place, name in enumerate(names)}
    found = {}
    for place, name in enumerate(names):
        filled_in = _FILLED_IN.fullmatch(name)
        marks = places.get(key(f"{filled_in[1]} (answered by)" if filled_in else heading(name)))
        if marks is not None and set(values[marks]) <= {BY_PERSON, BY_MODEL, BY_TOPIC}:
            found[place] = marks
    return found


def source(row: Cells, marks: int | None) -> str | None:
    """Where the column at this place says that a row's answer came from, unless that was a person."""
    mark = "" if marks is None else (row[marks] or "").strip()
    return mark if mark in (BY_MODEL, BY_TOPIC) else None
