"""A column for each label: what counts as a tick, and the label that a column stands for."""

import re
from collections.abc import Sequence
from functools import lru_cache

from classifier.tabular.numbers import is_missing, reading

_PLAIN_WORDS = {"true": True, "yes": True, "x": True, "false": False, "no": False}
_OTHER_WORDS = dict.fromkeys(
    ("y", "✓", "✔", "✔️", "☑", "✅", "checked", "selected", "ja", "oui", "sí", "si", "sim", "wahr", "vrai"),
    True,
) | dict.fromkeys(
    ("n", "☐", "unchecked", "not selected", "nein", "nee", "non", "não", "falsch", "faux"), False
)
_NUMBERS = {1.0: True, 0.0: False}
_START_ENDS = re.compile(r"[_:=.] ?| - | ?\[")


@lru_cache(maxsize=256)
def plain_state(cell: str) -> bool | None:
    """Whether a cell is ticked, in the spellings that say so beyond doubt. None for any other cell."""
    if is_missing(cell):
        return False
    number = reading(cell, ".")
    return _NUMBERS.get(float(number)) if number else _PLAIN_WORDS.get(cell.strip().lower())


@lru_cache(maxsize=256)
def state(cell: str) -> bool | None:
    """Whether a cell is ticked, or None for one that says neither yes nor no."""
    plain = plain_state(cell.replace(",0", ".0") if cell in ("1,0", "0,0", "1,00", "0,00") else cell)
    return _OTHER_WORDS.get(cell.strip().lower()) if plain is None else plain


def says_no(cell: str) -> bool:
    """Whether someone has written a no, as opposed to leaving the cell blank."""
    return state(cell) is False and not is_missing(cell)


def label_names(names: Sequence[str]) -> list[str]:
    """The columns' names, without a start that they all share, such as `label_`."""
    start = shared_start(names) if len(names) > 1 else ""
    labels = [name.removeprefix(start) for name in names]
    if start.endswith("["):
        labels = [label.removesuffix("]") for label in labels]
    return labels if all(labels) else list(names)


def starts_of(name: str) -> list[str]:
    """Each start of a name that ends in a mark such as `_`, the shortest first."""
    return [name[: mark.end()] for mark in _START_ENDS.finditer(name)]


def shared_start(names: Sequence[str]) -> str:
    """The longest start, up to a mark such as `_`, that all the names have."""
    shared = [start for start in starts_of(names[0]) if all(name.startswith(start) for name in names)]
    return max(shared, key=len, default="")


def stem(start: str) -> str:
    """A shared start without its mark."""
    return start.strip("_:=.-[ ")
