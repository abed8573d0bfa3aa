"""Opening a zip, which an XLSX file is too, without trusting what it says of itself."""

import copy
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from classifier.errors import Refusal
from classifier.tabular.limits import Limits
from classifier.tabular.names import quote

BLOCK = 256 * 1024
UNPACKED = "Unpacked, the file"
DAMAGED = "The file is damaged or incomplete. Save it again."
ENCRYPTED = 0x1


@contextmanager
def _damage_refused() -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        OSError,
        ValueError,
        OverflowError,
    ):
        raise Refusal(DAMAGED) from None


def opened(file: BinaryIO, limits: Limits) -> zipfile.ZipFile:
    with _damage_refused():
        archive = zipfile.ZipFile(file)
    limits.check_file(sum(member.file_size for member in archive.infolist()), UNPACKED)
    return archive


def blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limits: Limits) -> Iterator[bytes]:
    """A member's content, which is never more than the size that it declares."""
    if member.flag_bits & ENCRYPTED:
        raise Refusal("The file is protected by a password. Save it without one.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refusal(f"{quote(member.filename)} is packed by an unusual method. Zip it with Deflate.")
    # zipfile stops quietly at the declared size, where another reader would go on.
    endless = copy.copy(member)
    endless.file_size += 2 * BLOCK
    room = member.file_size
    with _damage_refused(), archive.open(endless) as content:
        while block := content.read(BLOCK):
            room -= len(block)
            if room < 0:
                raise limits.false_size(quote(member.filename))
            yield block
