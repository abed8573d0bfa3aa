"""The addresses of calculations, and of the examples behind a count. None holds an input's text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote_plus

from django.urls import reverse

from classifier.columns import Cells, Column
from classifier.models import Example, Submission, Version
from classifier.services.serving import saved_inputs
from classifier.web.hidden_words import HiddenWords

Query = list[tuple[str, str]]
# Gives the address of the training examples behind one count: a column, a word and a label.
Tracer = Callable[[int, str, str], str]


@dataclass(frozen=True)
class TestedRow:
    """A row of a test file, which its evaluation has kept."""

    evaluation_id: int
    number: int


def calculation_url(
    version: Version, cells: Cells, source: Submission | Example | TestedRow | None = None
) -> str:
    """The page that works these cells through on this version. They follow `version.model.columns`.

    The address names the message, example or row that they come from. Cells with no such `source` are
    stored for a day or two, so make their link afresh for each page and never store it.
    """
    cells = as_asked(version.model.columns, cells)
    if source is None:
        query = [("saved", saved_inputs.lend(version.classifier, cells).digest)]
    elif isinstance(source, TestedRow):
        query = [("row", f"{source.evaluation_id}-{source.number}")]
    else:
        query = [("message" if isinstance(source, Submission) else "example", str(source.pk))]
    if any("\n" in cell for cell in cells if cell):
        query.append(("whole", "on"))
    if version.whole:
        query.append(("label", version.model.labels[0]))
    return reverse("model", args=[version.classifier_id], query=[*query, ("version", version.number)])


def tracer(version: Version) -> Tracer:
    """Make one for each page: it costs a query, and is then quick enough for hundreds of counts."""
    page = reverse("trace", args=[version.classifier_id, version.number])
    words = HiddenWords(version.classifier.team_id)
    quoted = cache(quote_plus)
    hidden = cache(lambda word: quote_plus(words.hide(word)))
    side_of = f"&of={quoted(version.model.labels[0])}" if version.whole else ""
    return lambda column, word, label: (
        f"{page}?column={column}&word={hidden(word)}&label={quoted(label)}{side_of}"
    )


def field_names(columns: Sequence[Column]) -> dict[int, str]:
    """Each feature column's name in the form: `text` for the first text column, else c0, c1…"""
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
