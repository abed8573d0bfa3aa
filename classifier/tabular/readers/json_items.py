"""The items of a JSON Lines file or a JSON array, one at a time.

An object comes as a tuple of (key, value) pairs, so that a repeated key loses nothing. Numbers are Native.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import ijson

from classifier.errors import Refusal
from classifier.tabular import decoding
from classifier.tabular.limits import MAX_DEPTH, Limits, too_deep
from classifier.tabular.source import Broken, Native

Items = Iterator[tuple[int, Any]]

PIECE = 256 * 1024
DIGITS = bytes.maketrans(b"123456789", b"000000000")
BARE_NAN = re.compile(rb'": ?(?:NaN|-?Infinity)\b')
ENDLESS = b"0" * 4000  # ijson crashes on an integer that is too long for int()

_decode = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_float=Native,
    parse_int=Native,
    parse_constant=lambda name: None if name == "NaN" else name,
    strict=False,
).decode


def from_lines(file: BinaryIO, encoding: str | None, limits: Limits) -> Items:
    for number, line in enumerate(decoding.lines(file, encoding, limits), 1):
        if text := line.strip(" \t\r\n\0\x1a\ufeff"):
            try:
                yield number, _decode(text.removesuffix(","))
            except json.JSONDecodeError as error:
                cause = error.msg.removesuffix(" at").lower()
                yield number, Broken([text], f"it is not valid JSON ({cause} at character {error.colno})")
            except RecursionError:
                raise too_deep(f"line {number}") from None


def from_array(file: BinaryIO, encoding: str | None, limits: Limits) -> Items:
    """Objects that follow each other with no array around them count as items too."""
    builder = _Builder()
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    line, ended, held, count = 1, False, 0, 0
    digits = data = b""
    try:
        for piece in decoding.pieces(file, encoding, PIECE):
            line, ended, held = line + ended, piece.endswith(("\n", "\r")), held + len(piece)
            data = piece.encode(errors="surrogateescape")
            digits = digits[-len(ENDLESS) :] + data.translate(DIGITS)
            if ENDLESS in digits:
                raise Refusal(f"line {line}: it has more than the limit of {len(ENDLESS):,} digits in a row.")
            parser.send(data)
            for item in builder.add(events, line):
                held, count = 0, count + 1
                yield count, item
            events.clear()
            if held > limits.row_bytes:
                raise limits.long_row(f"line {line}")
        parser.close()
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        hint = " JSON has no NaN or Infinity: write null for a blank." if BARE_NAN.search(data) else ""
        raise Refusal(
            f"line {line}: it is not valid JSON ({_cause(error)}), after {count:,} items.{hint}"
        ) from None
    finally:
        _abandon(parser)


def _abandon(parser: Any) -> None:
    try:
        parser.close()
    except (ijson.JSONError, ValueError, ArithmeticError):
        return


def _cause(error: Exception) -> str:
    found = re.search(r"error: ([^\n\\]+)", str(error))
    return found[1].rstrip(". ") if found else "a value cannot be read"


class _Builder:
    """Puts ijson's events together, as its own builder does but with a limit on the depth."""

    def __init__(self) -> None:
        self.open: list[list[Any]] = []
        self.in_array = False

    def add(self, events: list[tuple[str, Any]], line: int) -> Iterator[Any]:
        for event, value in events:
            if (
                event in ("start_array", "end_array")
                and not self.open
                and self.in_array == (event == "end_array")
            ):
                self.in_array = not self.in_array
                continue
            if event in ("start_map", "start_array"):
                self.open.append([])
                if len(self.open) > MAX_DEPTH:
                    raise too_deep(f"line {line}")
                continue
            if event == "end_map":
                flat = self.open.pop()
                value = tuple(zip(flat[::2], flat[1::2], strict=True))
            elif event == "end_array":
                value = self.open.pop()
            elif event == "number":
                value = Native(value)
            if self.open:
                self.open[-1].append(value)
            else:
                yield value
