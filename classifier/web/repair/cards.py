"""An example as the evaluation and repair pages show it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.html import format_html_join

from classifier.columns import Cells
from classifier.models import Example, Version
from classifier.services.data import label_book
from classifier.services.review import provenance, tracing
from classifier.services.review.provenance import Provenance
from classifier.web.calculations.links import TestedRow, calculation_url

EXCERPT = 600
LEAD_IN = 120
MOST_CELLS = 20
LONGEST_MENU = 100


@dataclass(frozen=True)
class Cell:
    """`pieces` are (text, whether it is highlighted)."""

    name: str
    is_text: bool
    pieces: list[tuple[str, bool]]


@dataclass
class Card:
    """A test file's row has no `source`. `facts` is whatever its page says about it besides.

    `in_doubt` are the labels, of several, that the page offers to add or remove.
    """

    number: int
    cells: list[Cell]
    calculation: str | None
    source: Provenance | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    in_doubt: list[str] = field(default_factory=list)


def card(
    version: Version,
    number: int,
    cells: Cells,
    origin: Example | TestedRow,
    traced: tracing.Count | None = None,
) -> Card:
    shown: list[Cell] = []
    for index, (column, text) in enumerate(zip(version.model.columns, cells, strict=False)):
        is_traced = traced is not None and traced.column == index
        if text and column.is_feature and (is_traced or len(shown) < MOST_CELLS):
            places = []
            if traced and is_traced:
                text = traced.recipe.message(text) if traced.recipe else text
                places = tracing.places(traced, text)
            shown.append(Cell(column.name, column.is_text, list(excerpt(text, places))))
    return Card(number, shown, None if version.pruned else calculation_url(version, cells, origin))


def training_cards(
    version: Version, facts: dict[int, dict[str, Any]], traced: tracing.Count | None = None
) -> list[Card]:
    """A card for each example number in `facts`, in its order."""
    sources = provenance.trace_examples(version, list(facts))
    learnt = [sources[number].then for number in facts if number in sources]
    cards = [card(version, example.number, example.cells, example, traced) for example in learnt]
    today = label_book.read(version.classifier).names_for(version)
    for each in cards:
        each.source = sources[each.number]
        each.facts = dict(facts[each.number])
        if version.whole:
            each.in_doubt = [today[version.model.labels[0]]]
        elif predicted := each.facts.get("predicted"):
            each.facts["predicted"] = today[predicted]
    return cards


def excerpt(text: str, places: Sequence[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """A long text is cut to the part around its first highlight."""
    done = max(places[0][0] - LEAD_IN, 0) if places and places[0][1] > EXCERPT else 0
    stop = done + EXCERPT
    if done:
        yield "…", False
    for start, end in places:
        start, end = max(start, done), min(end, stop)
        if start < end:
            yield text[done:start], False
            yield text[start:end], True
            done = end
    yield text[done:stop] + "…" * (len(text) > stop), False


def label_menu(version: Version) -> dict[str, Any]:
    """What the relabel forms on a page share. A very long menu is sent once, as suggestions for a box."""
    book = label_book.read(version.classifier)
    names = sorted((label.name for label in book.offered()), key=str.casefold)
    return {
        "label_options": format_html_join("", '<option value="{0}">{0}</option>', zip(names, strict=True)),
        "many_labels": len(names) > LONGEST_MENU,
        "colours": version.label_colours | book.colours(),
        "takes_several": bool((version.whole or version).model.several),
    }
