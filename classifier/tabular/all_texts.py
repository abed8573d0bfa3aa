"""All the text in a file, for searching: the rows that an import would read, and what lies around them."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from classifier.errors import Refusal
from classifier.tabular import formats
from classifier.tabular.layout import Choices
from classifier.tabular.limits import Limits
from classifier.tabular.readers import archives, packed, parquet

_TAG = re.compile("<[^<>]*>")
# Blocks are cut after one of these, so that no word or tag is cut in two.
_BREAKS = (b"\n", b">")


def read(file: BinaryIO, name: str, limits: Limits) -> Iterator[list[str]]:
    """Yield each row of each sheet, and then the file's own text in blocks. Damage ends either part early."""
    with suppress(Refusal):
        yield from _rows(file, name, limits)
    with suppress(Refusal):
        yield from ([text] for text in _own_text(file, limits))


def _rows(file: BinaryIO, name: str, limits: Limits) -> Iterator[list[str]]:
    file.seek(0)
    source = formats.probe(file, name, Choices(), limits)
    yield list(source.names or ())
    for sheet in source.sheets or [None]:
        with suppress(Refusal):
            if sheet != source.sheet:
                file.seek(0)
                source = formats.probe(file, name, Choices(sheet=sheet), limits)
            file.seek(0)
            yield from (cells for _, cells in formats.records(file, source, limits))


def _own_text(file: BinaryIO, limits: Limits) -> Iterator[str]:
    """It has what no row does, such as a workbook's comments and a mail's headers."""
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    if start in formats.ZIP:
        yield from _members_text(file, limits)
    elif not start.startswith(parquet.SIGN):
        content = packed.unpacked(file, limits) if start.startswith(packed.SIGN) else file
        yield from _decoded(iter(partial(content.read, archives.BLOCK), b""))


def _members_text(file: BinaryIO, limits: Limits) -> Iterator[str]:
    archive = archives.opened(file, limits)
    for member in archive.infolist():
        yield member.filename
        is_markup = member.filename.endswith(".xml")
        with suppress(Refusal):
            for text in _decoded(archives.blocks(archive, member, limits)):
                yield html.unescape(_TAG.sub(" | ", text)) if is_markup else text


def _decoded(blocks: Iterable[bytes]) -> Iterator[str]:
    rest = b""
    for block in blocks:
        end = max(map(block.rfind, _BREAKS)) + 1 or len(block)
        yield (rest + block[:end]).decode(errors="replace")
        rest = block[end:]
    yield rest.decode(errors="replace")
