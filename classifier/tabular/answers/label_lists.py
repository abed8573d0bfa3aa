"""A cell that lists labels: taking one apart, and writing one that reads back the same."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from classifier.tabular.names import key
from classifier.tabular.source import Several, ShortList

NONE = "(none)"  # no label applies, where a blank would say that nobody has looked
SEPARATORS = (";", "|", "\n", ",", "#")  # the last is doccano's

_BRACKETED = re.compile(r"""(?:\{\s*"choices":\s*)?(\[.*\])\}?""", re.DOTALL)  # the braces are Label Studio's
_USUAL_SEPARATOR = re.compile(r"[;|\n,]")
_LONGEST_LITERAL = 100_000  # characters that Python's parser is given


class NestedList(ValueError):
    """A list holds lists or objects, such as marked spans of a text."""


@dataclass(frozen=True)
class Splitter:
    """How a column's cells are taken apart."""

    separator: str = ";"
    known: frozenset[str] = frozenset()  # labels that are not cut, and that may be parted in another way

    def labels(self, cell: str) -> list[str]:
        """The labels in a cell, each once."""
        if (listed := written_as_list(cell)) is not None:
            return listed
        if key(cell) == NONE:
            return []
        if cell in self.known:
            return [cell]
        parts = self._rejoined(cell.split(self.separator))
        return _distinct(label for part in parts for label in self._parted_otherwise(part.strip()))

    def _rejoined(self, parts: list[str]) -> Iterable[str]:
        """Mends a known label that holds the separator, such as `Price, value` in a list with commas."""
        start = 0
        while start < len(parts):
            ends = range(min(len(parts), start + 5), start + 1, -1)
            whole = (end for end in ends if self.separator.join(parts[start:end]).strip() in self.known)
            end = next(whole, start + 1)
            yield self.separator.join(parts[start:end])
            start = end

    def _parted_otherwise(self, part: str) -> list[str]:
        """Lists that are typed by hand mix their separators."""
        pieces = pieces_of(part)
        return pieces if part not in self.known and self.known.issuperset(pieces) else [part]


def pieces_of(text: str) -> list[str]:
    """The text, cut at every usual separator."""
    return _distinct(map(str.strip, _USUAL_SEPARATOR.split(text)))


def written_as_list(cell: str) -> list[str] | None:
    """The items of a list that the format stores as one, or that is written as in JSON or Python."""
    if isinstance(cell, ShortList):
        return _distinct([str(cell)])
    bracketed = _BRACKETED.fullmatch(cell.strip())
    if bracketed and (items := _parsed(bracketed[1])) is not None:
        if any(isinstance(item, list | tuple | dict | set) for item in items):
            raise NestedList(cell)
        return _distinct(str(item) for item in items if item is not None)
    if isinstance(cell, Several):
        return _distinct(cell.split())  # fastText's
    if bracketed and not set("[]") & set(bracketed[1][1:-1]):
        return pieces_of(bracketed[1][1:-1])
    return None


def _parsed(text: str) -> list[object] | None:
    try:
        items = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        items = _python_literal(text)
    return items if isinstance(items, list) else None


def _python_literal(text: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints an array with no commas, and Python would join its strings.
            return ast.literal_eval(re.sub(r"(?<=[^\s,\[])'\s+'", "', '", text[:_LONGEST_LITERAL]))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _distinct(labels: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(label for label in labels if label.strip()))


def as_json(labels: Sequence[str]) -> Several:
    return Several(json.dumps(list(labels), ensure_ascii=False))


def as_text(labels: Sequence[str]) -> str:
    """The labels as a person would list them, or as JSON where that would not read back the same."""
    text = "; ".join(labels) or NONE
    is_plain = not text.startswith(("[", "{")) and Splitter().labels(text) == list(labels)
    return text if is_plain else str(as_json(labels))


def yes_or_no(cell: str | None, label: str) -> str | None:
    """The label if the cell holds it, and otherwise its opposite. A blank stays unlabelled."""
    if cell is None or cell.isspace():
        return None
    try:
        listed = written_as_list(cell) or pieces_of(cell)
    except NestedList:
        listed = []
    return label if key(label) in map(key, [cell, *listed]) else f"not {label}"
