"""Tags for showing a dataset's examples and labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django import template

from classifier.columns import Cells, Column
from classifier.models import Dataset, Example
from classifier.models.datasets import cells_at
from classifier.services.data import label_book, labels
from classifier.services.data.history import Difference
from classifier.templatetags.interface import chip

TABLE_COLUMNS = 20

register = template.Library()


@dataclass(frozen=True)
class Shown:
    column: Column
    text: str | None
    was: str | None = None
    changed: bool = False


def padded(example: Example, dataset: Dataset) -> Cells:
    """The example's cell in each of the columns that the dataset shows."""
    return cells_at(dataset.shown_columns, example.written)


@register.filter
def cells_in(example: Example, dataset: Dataset) -> list[Shown]:
    return list(map(Shown, dataset.shown_columns.values(), padded(example, dataset)))


@register.filter
def changed_in(difference: Difference, dataset: Dataset) -> list[Shown]:
    """The cells that differ or, if none does, enough of the others to recognise the example by."""
    either = difference.after or difference.before
    if either is None:
        return []
    before = padded(difference.before or either, dataset)
    sides = zip(dataset.shown_columns.values(), padded(either, dataset), before, strict=True)
    cells = [Shown(column, now, was, now != was) for column, now, was in sides]
    features = [cell for cell in cells if cell.text and cell.column.is_feature]
    return [cell for cell in cells if cell.changed] or features[:4]


@register.filter
def leading(columns: Iterable[Any]) -> list[Any]:
    """As many as a table shows."""
    return list(columns)[:TABLE_COLUMNS]


@register.simple_tag(takes_context=True)
def label_chip(context: Any, name: str | None) -> str:
    """In the colour that the page's dataset gives it. The colours are read once for a request."""
    request = context["request"]
    if not hasattr(request, "label_colours"):
        request.label_colours = label_book.read(context["dataset"]).colours()
    return chip(name, request.label_colours.get(name))


@register.inclusion_tag("datasets/lookalikes.html", takes_context=True)
def lookalike_labels(context: Any, dataset: Dataset) -> dict[str, Any]:
    return {"dataset": dataset, "groups": labels.lookalikes(dataset), "can": context["can"]}


@register.filter
def share_of(part: int, whole: int) -> float | None:
    return part / whole if whole else None
