"""A text's lines, each marked as part of the message or as something to cut."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

Part = Literal["markup", "quoted thread", "mail headers", "signature", "disclaimer"]

_LONGEST_SHORT_LINE = 250


@dataclass(slots=True)
class Line:
    """`short` is what the phrases are tried on: the line with single spaces, or "" if it is long.

    `cut_as` is None while the line belongs to the message.
    """

    text: str
    short: str
    cut_as: Part | None = None

    @classmethod
    def read(cls, text: str) -> "Line":
        spaced = " ".join(text.split())
        return cls(text, spaced if len(spaced) <= _LONGEST_SHORT_LINE else "")

    @property
    def is_blank(self) -> bool:
        return not self.text or self.text.isspace()


def mark(lines: Iterable[Line], part: Part) -> None:
    """Cut those of the lines that are not cut yet."""
    for line in lines:
        line.cut_as = line.cut_as or part


def kept(lines: Iterable[Line]) -> list[Line]:
    """List the lines that say something and are not cut."""
    return [line for line in lines if not line.cut_as and not line.is_blank]


def paragraphs(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Group the kept lines, parting them at each blank or cut line."""
    for is_gap, group in groupby(lines, lambda line: line.is_blank or line.cut_as is not None):
        if not is_gap:
            yield list(group)


def join(lines: Iterable[Line], separator: str = "\n") -> str:
    """Put lines together again as one text."""
    return separator.join(line.text for line in lines)
