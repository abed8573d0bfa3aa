"""From what a person or program typed to an example's cells, within this installation's limits."""

from collections.abc import Mapping, Sequence

from classifier.columns import Cells, Column
from classifier.services import cleaning
from classifier.tabular import typed_cells
from classifier.tabular.typed_cells import BadField, text_column

__all__ = ["BadField", "clean", "from_fields", "from_text", "text_column"]


def from_fields(columns: Sequence[Column], fields: Mapping[str, str | None]) -> Cells:
    """Put named values in the order of the columns. A column that is not named is blank."""
    return typed_cells.from_fields(columns, fields, cleaning.clean_cell)


def from_text(columns: Sequence[Column], text: str) -> Cells:
    """Put a bare text in the column that it belongs to."""
    return from_fields(columns, {text_column(columns).name: text})


def clean(column: Column, value: str | None) -> str | None:
    """Make one value a cell of this column."""
    return typed_cells.clean(column, value, cleaning.clean_cell)
