"""Bytes to lines of text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse, islice
from typing import BinaryIO

from classifier import charsets
from classifier.errors import Refusal
from classifier.tabular.limits import Limits
from classifier.tabular.names import quote

BLOCK = 16 * 1024  # small, so that a stray byte further on makes one bad row and not a wrong guess


def detect(file: BinaryIO) -> str:
    """The encoding of a file, which may be far too large to give to chardet whole."""
    return charsets.guess(_sample(file))


def _sample(file: BinaryIO) -> bytes:
    """The first block that is not plain ASCII, which tells nothing. It ends with a whole character.

    No argument of chardet's does this. Given the start of a file, it cannot know of an accent that comes
    later. Given the whole, it takes UTF-8 with one stray byte for a code page, and every row is garbled.
    """
    file.seek(0)
    blocks = iter(partial(file.read, BLOCK), b"")
    block = next((each for each in blocks if not each.isascii() or 0 in each), b"")
    return block if 0 in block else block + file.readline(BLOCK)


def doubt(file: BinaryIO, encoding: str) -> str:
    """Nothing in a file names its code page, so the user is shown what the guess makes of it."""
    words = dict.fromkeys(
        filterfalse(str.isascii, _sample(file).decode(encoding, "replace").replace(",", " ").split())
    )
    return (
        f"The encoding was guessed to be {encoding}, which gives {', '.join(map(quote, islice(words, 3)))}. "
        "If that is garbled, choose the encoding, such as utf-8 or cp1252."
    )


def checked(name: str) -> str:
    """The codec for an encoding that the user names."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise Refusal(f"There is no encoding {quote(name)}. Try utf-8 or windows-1252.") from None
    codec = codecs.lookup(name).name
    return "utf-8-sig" if codec == "utf-8" else codec


def pieces(file: BinaryIO, encoding: str | None, size: int) -> Iterator[str]:
    """The file's lines, cut at `size` characters."""
    with _as_text(file, encoding) as text:
        yield from iter(partial(text.readline, size), "")


def lines(file: BinaryIO, encoding: str | None, limits: Limits) -> Iterator[str]:
    """The file's whole lines. One that is too long for a row is refused."""
    most = limits.row_bytes
    with _as_text(file, encoding) as text:
        for number, line in enumerate(iter(partial(text.readline, most + 4), ""), 1):
            if len(line) > most:
                raise limits.long_row(f"line {number}")
            yield line


@contextmanager
def _as_text(file: BinaryIO, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """A byte that cannot be decoded becomes a lone surrogate."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
    try:
        yield text
    except UnicodeError:
        raise Refusal(f"The file cannot be read as {encoding} text. Choose another encoding.") from None
    finally:
        if not file.closed:
            text.detach()
