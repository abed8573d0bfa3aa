"""From what a person or program gave, column by column, to an input's cells."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.tabular.numbers import parse_number

UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # NUL and half surrogates

# Given a column's name and a value, the text to keep, or None for a blank. It may refuse.
Tidy = Callable[[str, str | None], str | None]


class BadField(Refusal):
    field: str

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message, field=field)


def from_fields(columns: Sequence[Column], fields: Mapping[str, str | None], tidy: Tidy) -> Cells:
    """Put named values in the order of the columns. A column that is not named is blank."""
    names = [column.name for column in columns]
    for name in fields:
        if name not in names:
            raise BadField(name, f"There is no column “{name}”. The columns are: {', '.join(names)}.")
    return [clean(column, fields.get(column.name), tidy) for column in columns]


def text_column(columns: Sequence[Column]) -> Column:
    """Find where a bare text goes: the only text column, or else the only column."""
    features = [column for column in columns if column.is_feature]
    texts = [column for column in features if column.is_text] or features
    if len(texts) != 1:
        names = ", ".join(column.name for column in features)
        raise BadField("text", f"Say which column each value belongs to. The columns are: {names}.")
    return texts[0]


def clean(column: Column, value: str | None, tidy: Tidy) -> str | None:
    """Make one value a cell of this column, with a number in its stored spelling."""
    try:
        cell = tidy(column.name, value)
        if cell is None or not column.is_number:
            return cell
        return parse_number(cell)
    except Refusal as refusal:
        if f"“{column.name}”" in str(refusal):
            raise BadField(column.name, str(refusal)) from None
        raise BadField(column.name, f"“{column.name}”: {refusal}") from None


def as_text(value: Any) -> str | None:
    """Spell a number or a boolean as it is spelled when a JSON file is imported."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | dict) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("A value must be a string, a finite number, true, false or null")
    return str(value).lower()
