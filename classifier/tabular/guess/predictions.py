"""The columns that classifying a file adds, and finding them in a file that comes back."""

import re
from collections.abc import Sequence

from classifier.columns import Column
from classifier.tabular.names import key

PREDICTED = Column("predicted_label", "category")
ADDED = (
    PREDICTED,
    Column("probability", "number"),
    Column("status", "category"),
    Column("reasons", "text"),
    Column("problem", "text"),
)


def predicted_labels(names: Sequence[str]) -> list[int]:
    """The places of the columns of predicted labels: one for each time that the file was classified."""
    return _places(PREDICTED, names)


def added(names: Sequence[str]) -> list[int]:
    """The places of all the added columns. A `status` to the left of them is the file's own."""
    predicted = predicted_labels(names)
    if not predicted:
        return []
    places = []
    for column in ADDED:
        namesakes = [place for place in _places(column, names) if place >= min(predicted)]
        places += namesakes[-len(predicted) :]
    return sorted(places)


def _places(column: Column, names: Sequence[str]) -> list[int]:
    """The columns named as this one, or so with a number, as in `status_2`. The latest comes last."""
    numbered = re.compile(rf"{column.name}(?:_(\d{{1,3}}))?")
    found = {place: numbered.fullmatch(key(name)) for place, name in enumerate(names)}
    copies = {place: int(match[1] or 1) for place, match in found.items() if match}
    return sorted(copies, key=copies.__getitem__)
