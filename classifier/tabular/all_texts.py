"""All the text in a file, for searching: the rows that an import would read, and what lies around them."""

import html
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import BinaryIO, cast

from classifier.errors import Refusal
from classifier.mail import all_texts as mail_texts
from classifier.tabular import decoding, formats
from classifier.tabular.layout import Choices
from classifier.tabular.limits import Limits
from classifier.tabular.readers import archives, mails, packed, parquet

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
        is_packed = start.startswith(packed.SIGN)
        yield from _decoded(_blocks(file, is_packed, limits))
        yield from _mails_text(_blocks(file, is_packed, limits), limits)


def _blocks(file: BinaryIO, is_packed: bool, limits: Limits) -> Iterator[bytes]:
    file.seek(0)
    content = packed.unpacked(file, limits) if is_packed else file
    return iter(partial(content.read, archives.BLOCK), b"")


def _mails_text(blocks: Iterator[bytes], limits: Limits) -> Iterator[str]:
    """If the blocks are a mail or a mailbox, yield what its encodings hide, such as its attachments."""
    first = next(blocks, b"")
    if not mails.recognises(first[: decoding.BLOCK]):
        return
    with tempfile.TemporaryFile() as whole:
        whole.writelines(chain([first], blocks))
        whole.seek(0)
        for raw in mails.raw_mails(cast(BinaryIO, whole), limits):
            yield from mail_texts.of_bytes(raw)


def _members_text(file: BinaryIO, limits: Limits) -> Iterator[str]:
    archive = archives.opened(file, limits)
    for member in archive.infolist():
        yield member.filename
        is_markup = member.filename.endswith(".xml")
        with suppress(Refusal):
            for text in _decoded(archives.blocks(archive, member, limits)):
                yield html.unescape(_TAG.sub(" | ", text)) if is_markup else text
            yield from _mails_text(archives.blocks(archive, member, limits), limits)


def _decoded(blocks: Iterable[bytes]) -> Iterator[str]:
    rest = b""
    for block in blocks:
        end = max(map(block.rfind, _BREAKS)) + 1 or len(block)
        yield (rest + block[:end]).decode(errors="replace")
        rest = block[end:]
    yield rest.decode(errors="replace")
