"""Filters for the pages of topics."""

from django import template

from classifier.models import Dataset, Example

register = template.Library()


@register.filter
def words_in(example: Example, dataset: Dataset) -> str:
    """An example's text cells, on one line."""
    cells = zip(dataset.columns, example.cells, strict=False)
    return " · ".join(" ".join(cell.split()) for column, cell in cells if column.is_text and cell)
