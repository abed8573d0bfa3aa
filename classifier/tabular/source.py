"""What every format's reader gives: numbered records of strings, where a blank is ""."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from classifier.columns import Kind

SEARCHED = 2**20  # how far a sample looks among empty rows

Record = tuple[int, list[str]]
Records = Iterator[Record]


@dataclass(frozen=True)
class Source:
    """All that a format's reader needs to give the same records again."""

    format: str
    unit: str = "line"  # what a record's number counts
    encoding: str | None = None
    separator: str | None = None
    quoted: bool = True
    padded: bool = False  # spaces around the separator belong to no cell
    width: int = 0  # cells in a whole record where the reader must know, or the columns that a sheet uses
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    height: int = 0  # the last record's number, where the place in the file does not show progress
    zeros: tuple[tuple[int, int], ...] = ()  # a sheet's column, and the digits that its format pads to
    names: tuple[str, ...] | None = None  # where the format itself names the columns
    kinds: tuple[Kind | None, ...] = ()  # where it declares them
    label: str | None = None
    questions: tuple[
        tuple[str, bool], ...
    ] = ()  # where it names them all, each with whether it takes several
    notes: tuple[str, ...] = ()
    invented: bool = False  # the names are the reader's, with the text first: the file has none
    packed: bool = False  # with gzip
    part: str = ""  # the member of a workbook that holds the sheet
    wrapped: bool = False  # some cells are written ="007", so that Excel keeps them as text


class Broken(list[str]):
    """The cells, as far as they could be read, of a record that cannot be used."""

    def __init__(self, cells: list[str], reason: str) -> None:
        super().__init__(cells)
        self.reason = reason


class Native(str):
    """A number that the file stores as a number, so that no decimal mark applies to it."""

    __slots__ = ()


class Truth(str):
    """A true or false that the file stores as such."""

    __slots__ = ()


class Several(str):
    """A list of values in one cell."""

    __slots__ = ()


class ShortList(str):
    """A list of one value or of none, which reads as that value or as a blank."""

    __slots__ = ()


def is_empty(cells: list[str]) -> bool:
    return not isinstance(cells, Broken) and not "".join(cells).replace("\0", "").strip()


def take(records: Records, rows: int = 2_000, characters: int = 2_000_000) -> list[Record]:
    """The first records that are not empty."""
    sample = []
    for record in islice(records, SEARCHED):
        if not is_empty(record[1]):
            sample.append(record)
            characters -= sum(map(len, record[1])) + len(record[1])
        if len(sample) >= rows or (characters <= 0 and len(sample) > 2):
            break
    return sample
