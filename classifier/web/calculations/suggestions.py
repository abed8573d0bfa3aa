"""Real inputs to try on an empty page."""

from classifier.columns import Cells
from classifier.models import Version
from classifier.web.calculations import links

PLACES = 3
RUN = 20


def to_try(version: Version) -> list[tuple[str, str]]:
    """(text, address) for examples from across the dataset or, failing that, for a label's telling words."""
    columns = version.model.columns
    found = {}
    for cells in _examples(version) or _top_words(version):
        found[" · ".join(cell for _, cell in links.cells_query(columns, cells))] = links.calculation_url(
            version, cells
        )
    return list(found.items())


def _examples(version: Version) -> list[Cells]:
    """The first that fits an address in each of a few short runs, so that no size of dataset is slow."""
    dataset, columns = version.classifier.dataset, version.model.columns
    last = dataset.last_number if dataset else 0
    starts = sorted({1 + last * place // PLACES for place in range(PLACES)})
    numbers = [start + step for start in starts for step in range(RUN)]
    usable = {}
    for example in version.training_examples().filter(number__in=numbers).order_by("number"):
        cells = links.as_asked(columns, example.cells)
        if any(cells) and links.fits(links.cells_query(columns, cells)):
            usable[example.number] = cells
    firsts = (next((cells for number, cells in usable.items() if number >= start), None) for start in starts)
    return [cells for cells in firsts if cells]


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
