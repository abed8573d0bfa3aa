"""Real inputs to try on an empty page."""

from classifier.columns import Cells
from classifier.models import Example, Version
from classifier.web.calculations import links

PLACES = 3
RUN = 20
LONGEST = 3_000


def to_try(version: Version) -> list[tuple[str, str]]:
    """(text, address) for examples from across the dataset or, failing that, for a label's telling words."""
    columns = version.model.columns
    inputs: list[tuple[Cells, Example | None]] = [(each.cells, each) for each in _examples(version)]
    found = {}
    for cells, example in inputs or [(cells, None) for cells in _top_words(version)]:
        shown = links.cells_query(columns, links.as_asked(columns, cells))
        found[" · ".join(cell for _, cell in shown)] = links.calculation_url(version, cells, example)
    return list(found.items())


def _examples(version: Version) -> list[Example]:
    """The first of a readable length in each of a few short runs, so that no size of dataset is slow."""
    dataset, columns = version.classifier.dataset, version.model.columns
    last = dataset.last_number if dataset else 0
    starts = sorted({1 + last * place // PLACES for place in range(PLACES)})
    numbers = [start + step for start in starts for step in range(RUN)]
    learnt = (
        version.examples_then() if version.pile_size and not version.size else version.training_examples()
    )
    usable = [
        example
        for example in learnt.filter(number__in=numbers).order_by("number")
        if any(links.as_asked(columns, example.cells)) and len(example.cells_json) <= LONGEST
    ]
    firsts = (next((each for each in usable if each.number >= start), None) for start in starts)
    return [example for example in firsts if example]


def _top_words(version: Version) -> list[Cells]:
    columns, found = version.model.columns, []
    for label in version.telling[:PLACES]:
        cells: list[str | None] = []
        for index, column in enumerate(columns):
            words = [
                each["word"]
                for each in label["words"]
                if each["column"] == index and each["word"] == each["text"]
            ]
            cells.append(" ".join(words[: 3 if column.is_text else 1]) or None)
        found.append(cells)
    return [cells for cells in found if any(cells)]
