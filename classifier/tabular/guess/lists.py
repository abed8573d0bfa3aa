"""Whether a column's cells list labels, and what parts them."""

from collections import Counter
from collections.abc import Collection, Iterable

from classifier.tabular.answers.label_lists import (
    SEPARATORS,
    NestedList,
    Splitter,
    pieces_of,
    written_as_list,
)
from classifier.tabular.guess.kinds import Values
from classifier.tabular.limits import MAX_NAME
from classifier.tabular.names import key
from classifier.tabular.numbers import is_number
from classifier.tabular.source import Several

_FEWEST_LISTS = 0.01  # of the cells. Fewer are slips in a column of single labels
_CONVINCING = 0.3  # of the cells with a separator


def are_lists(values: Values, *, is_named_so: bool = False) -> bool:
    """Whether the cells list labels. `is_named_so` is for a column with a name such as `themes`."""
    counts = Counter(values)
    if any(len(_stored_list(cell) or ()) > 1 for cell in counts if _could_be_stored_list(cell)):
        return True
    for separator in SEPARATORS:
        parted = sum(count for cell, count in counts.items() if separator in cell)
        if parted and parted >= len(values) * _FEWEST_LISTS:
            is_plain_sign = is_named_so and separator in ";|\n"
            convincing = sum(counts[cell] for cell in _lists_among(counts, separator, is_named_so))
            if is_plain_sign or convincing >= parted * _CONVINCING:
                return True
    return False


def first_list(labels: Collection[str]) -> str | None:
    """A cell that seems to list labels, in a column that is read as single ones."""
    stored = (cell for cell in labels if _could_be_stored_list(cell) and len(_stored_list(cell) or ()) > 1)
    parted = (cell for separator in SEPARATORS for cell in _lists_among(labels, separator, False))
    return next(stored, None) or next(parted, None)


def splitter(values: Values, known: Collection[str] = ()) -> Splitter:
    """How to take the cells apart. `known` are labels that the question has already."""
    cells = [cell for cell in dict.fromkeys(values) if cell not in known and not _could_be_stored_list(cell)]
    shown = [each for each in SEPARATORS if _lists_among(cells, each, True)]
    present = [each for each in SEPARATORS[:-1] if any(each in cell for cell in cells)]
    # A comma or a # may be part of a name, so it parts labels only where nothing else does.
    strong = [each for each in present if each != ","]
    separator = next(iter([each for each in shown if each in strong] or strong or shown or present), ";")
    parts = {part for cell in cells for part in _parts(cell, separator)}
    whole = {part for part in parts if len(pieces_of(part)) == 1}
    return Splitter(separator, frozenset({*whole, *known}))


def _could_be_stored_list(cell: str) -> bool:
    return isinstance(cell, Several) or cell.startswith(("[", "{"))


def _stored_list(cell: str) -> list[str] | None:
    try:
        return written_as_list(cell)
    except NestedList:
        return None


def _parts(cell: str, separator: str) -> list[str]:
    return [part for part in map(str.strip, cell.split(separator)) if part]


def _lists_among(cells: Iterable[str], separator: str, is_named_so: bool) -> list[str]:
    """The cells with a later part that comes first in another cell.

    That tells a list from a name with a comma, and from a path such as `Hardware|Printer`.
    """
    cells = list(cells)
    if not any(separator in cell for cell in cells):
        return []
    parted = {cell: list(map(key, parts)) for cell in cells if (parts := _parts(cell, separator))}
    longest = max(map(len, parted.values()), default=0)
    are_decimals = separator == "," and longest == 2 and not is_named_so and all(map(is_number, parted))
    if are_decimals or any(len(part) > MAX_NAME for parts in parted.values() for part in parts):
        return []
    firsts = {parts[0] for parts in parted.values()}
    return [cell for cell, parts in parted.items() if firsts.intersection(parts[1:]) - {parts[0]}]
