"""The addresses of calculations, and of the examples behind a count."""

from collections.abc import Callable, Sequence
from functools import cache
from urllib.parse import quote_plus, urlencode

from django.urls import reverse

from classifier.columns import Cells, Column
from classifier.models import Version
from classifier.services.serving import saved_inputs

LONGEST_QUERY = 3_800  # proxies commonly refuse a request line of 4,096 bytes

Query = list[tuple[str, str]]


def calculation_url(version: Version, cells: Cells) -> str:
    """The page that works these cells through on this version.

    `cells` follow `version.model.columns`; any beyond them are dropped. Cells too long for an address are
    stored for a day or two under their digest, so make the link afresh for each page and never store it.
    """
    columns = version.model.columns
    cells = as_asked(columns, cells)
    query = cells_query(columns, cells)
    if not fits(query):
        query = [("saved", saved_inputs.lend(version.classifier, cells))]
    if any("\n" in cell for cell in cells if cell):
        query.append(("whole", "on"))
    return reverse("model", args=[version.classifier_id], query=[*query, ("version", version.number)])


def trace_url(version: Version, column: int, word: str, label: str) -> str:
    """The training examples behind one count."""
    return tracer(version)(column, word, label)


def tracer(version: Version) -> Callable[[int, str, str], str]:
    """`trace_url` for one version, quick enough for the hundreds of counts of a page."""
    page = reverse("trace", args=[version.classifier_id, version.number])
    quoted = cache(quote_plus)
    return lambda column, word, label: f"{page}?column={column}&word={quoted(word)}&label={quoted(label)}"


def field_names(columns: Sequence[Column]) -> dict[int, str]:
    """Each feature column's name in an address: `text` for the first text column, else c0, c1…"""
    first = next((index for index, column in enumerate(columns) if column.is_text), None)
    return {
        index: "text" if index == first else f"c{index}"
        for index, column in enumerate(columns)
        if column.is_feature
    }


def as_asked(columns: Sequence[Column], cells: Cells) -> Cells:
    """The cells as they come back from the form, so that both have one digest."""
    given = {index: cells[index] or "" for index in field_names(columns) if index < len(cells)}
    return [
        given.get(index, "").replace("\r\n", "\n").replace("\r", "\n").strip() or None
        for index in range(len(columns))
    ]


def cells_query(columns: Sequence[Column], cells: Cells) -> Query:
    return [(name, cell) for index, name in field_names(columns).items() if (cell := cells[index])]


def fits(query: Query) -> bool:
    return sum(len(value) for _, value in query) <= LONGEST_QUERY and len(urlencode(query)) <= LONGEST_QUERY
