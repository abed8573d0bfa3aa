"""From what a person or program typed, column by column, to an example's cells."""

from collections.abc import Mapping, Sequence

from classifier import tabular
from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.services import cleaning


class BadField(Refusal):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def from_fields(columns: Sequence[Column], fields: Mapping[str, str | None]) -> Cells:
    """Put values that are named by column in the columns' order. A column that is not named is blank."""
    names = [column.name for column in columns]
    for name in fields:
        if name not in names:
            raise BadField(name, f"There is no column “{name}”. The columns are: {', '.join(names)}.")
    return [clean(column, fields.get(column.name)) for column in columns]


def from_text(columns: Sequence[Column], text: str) -> Cells:
    """Make the cells of a bare text."""
    return from_fields(columns, {text_column(columns).name: text})


def text_column(columns: Sequence[Column]) -> Column:
    """Find where a bare text goes: the only text column, or else the only column."""
    features = [column for column in columns if column.is_feature]
    texts = [column for column in features if column.is_text] or features
    if len(texts) != 1:
        names = ", ".join(column.name for column in features)
        raise BadField("text", f"Say which column each value belongs to. The columns are: {names}.")
    return texts[0]


def clean(column: Column, value: str | None) -> str | None:
    """Give one value as it is stored, or raise BadField for its column."""
    try:
        cell = cleaning.clean_cell(column.name, value)
        if cell is None or not column.is_number:
            return cell
        return tabular.parse_number(cell)
    except Refusal as refusal:
        named = f"“{column.name}”" in str(refusal)
        raise BadField(column.name, str(refusal) if named else f"“{column.name}”: {refusal}") from None
