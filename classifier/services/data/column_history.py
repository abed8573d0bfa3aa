"""What a dataset's history says of its columns: their other names, and how they came to be removed."""

from collections.abc import Iterator, Sequence
from typing import Any

from classifier.columns import Column
from classifier.models import Change, Dataset
from classifier.services.data import column_edits
from classifier.tabular.names import key


def other_names(dataset: Dataset | None, columns: Sequence[Column]) -> dict[str, str]:
    """What `column_edits.aliases` gives, and the former names of the questions too."""
    if dataset is None:
        return {}
    former = {name: question.name for question in dataset.shown_questions for name in question.former_names}
    return former | column_edits.aliases(dataset, columns)


def removed_by_hand(dataset: Dataset) -> dict[int, Column]:
    """The columns that someone removed, by their places, unless their names are in use again.

    A column that went with the undoing of its import is not among them.
    """
    last_removal = {place: change for change, (place, what, _, _) in _edits(dataset) if what == "removed"}
    taken = {key(column.name) for column in dataset.shown_columns.values()}
    taken |= {key(question.name) for question in dataset.shown_questions}
    removed = {}
    for place, entry in reversed(list(enumerate(dataset.columns_json))):
        change = last_removal.get(place)
        if change and change.original_kind == Change.Kind.COLUMNS and key(entry["name"]) not in taken:
            removed[place] = Column(entry["name"], entry["kind"])
            taken.add(key(entry["name"]))
    return removed


def _edits(dataset: Dataset) -> Iterator[tuple[Change, list[Any]]]:
    """Each edit of a column with its change, the oldest first."""
    for change in dataset.changes.filter(is_open=False, details__has_key="edits").order_by("revision"):
        for edit in change.details["edits"]:
            yield change, edit
