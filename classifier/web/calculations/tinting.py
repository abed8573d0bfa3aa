"""The input as it was read, with each word tinted by its lead for the winner or the rival."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from classifier import bayes, mail
from classifier.bayes.explain.factors import FOREIGN, ONLY_MEANING, STRUCK, Key
from classifier.bayes.formulas import DECISIVE, TIE_TOLERANCE
from classifier.columns import Cells
from classifier.mail import evidence
from classifier.web.calculations import notation
from classifier.web.calculations.verdict import Label

TINTS = (0.0, 0.4, 1.2, 2.5)  # the lead above which each depth of tint begins


@dataclass(frozen=True)
class Piece:
    """A piece of the input. One with a `key` can be struck out; `first` marks its first occurrence."""

    text: str
    key: str = ""
    number: int = 0
    first: bool = False
    struck: bool = False
    favours: Label | None = None
    tint: int = 0
    note: str = ""


@dataclass(frozen=True)
class Passage:
    """One cell. `removals` is what the model cut from a mail before it read the rest."""

    column: str
    pieces: list[Piece]
    more_characters: int
    removals: Sequence[mail.Removal] = ()


def passages(
    calculation: bayes.Calculation, cells: Cells, winner: Label, rival: Label, length: int
) -> list[Passage]:
    """Each filled cell, cut at about `length` characters."""
    tinter = _Tinter(calculation, winner, rival)
    found = []
    for index, (column, cell) in enumerate(zip(calculation.model.columns, cells, strict=False)):
        if not cell or not column.is_feature:
            continue
        cut = calculation.cut(index)
        end = len(cut.message)
        if end > length:
            end = max(cut.message.rfind(" ", 0, length), length // 2)
        pieces = list(tinter.pieces(index, _spans(calculation, index, cell, end)))
        removals = [replace(each, text=evidence.as_written(each.text)) for each in cut.removals]
        found.append(Passage(column.name, pieces, len(cut.message) - end, removals))
    return found


def strike_key(key: Key) -> str:
    """How an address names a struck word."""
    return f"{key[0]}:{key[1]}"


def _spans(calculation: bayes.Calculation, index: int, cell: str, end: int) -> list[bayes.Span]:
    column = calculation.model.columns[index]
    if column.is_text:
        return calculation.spans(index, end)
    for each in calculation.ignored:
        if each.column == column.name:
            return [bayes.Span(cell[:end], each.feature, reason=each.reason)]
    word = next((group.word for group in calculation.groups if group.column == index), None)
    return [bayes.Span(cell[:end], word)]


class _Tinter:
    def __init__(self, calculation: bayes.Calculation, winner: Label, rival: Label) -> None:
        self.winner = winner
        self.rival = rival
        self.groups = {group.key: group for group in calculation.groups if group.is_typed}
        self.numbers: dict[Key, int] = {}

    def pieces(self, column: int, spans: Sequence[bayes.Span]) -> Iterator[Piece]:
        for span in spans:
            key = (column, span.word or "")
            if key not in self.groups and span.reason not in (STRUCK, ONLY_MEANING, FOREIGN):
                yield Piece(span.text, note=f"Ignored: {span.reason}" if span.reason else "")
                continue
            is_first = key not in self.numbers
            number = self.numbers.setdefault(key, len(self.numbers))
            if span.reason == STRUCK:
                yield Piece(span.text, strike_key(key), number, is_first, struck=True, note="Struck out")
            elif span.reason in (ONLY_MEANING, FOREIGN):
                yield Piece(span.text, strike_key(key), number, is_first, note=span.reason.capitalize())
            else:
                yield Piece(span.text, strike_key(key), number, is_first, False, *self._leaning(key))

    def _leaning(self, key: Key) -> tuple[Label | None, int, str]:
        lead = self.groups[key].lead(self.winner.index, self.rival.index)
        if abs(lead) <= TIE_TOLERANCE:
            return None, 0, "Favours neither label"
        favours = self.winner if lead > 0 else self.rival
        note = f"Favours {favours.name}"
        if abs(lead) < DECISIVE:
            note += f" by about {notation.odds(lead)} to 1"
        return favours, bisect_left(TINTS, abs(lead)), note
