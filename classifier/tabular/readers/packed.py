"""A file packed with gzip, read as the file inside it."""

import gzip
import io
import zlib
from typing import Any, BinaryIO, cast

from classifier.errors import Refusal
from classifier.tabular.limits import Limits
from classifier.tabular.readers import archives

SIGN = b"\x1f\x8b"


def unpacked(file: BinaryIO, limits: Limits) -> BinaryIO:
    """The content, unpacked as it is read, and refused once it passes the limit for a file."""
    file.seek(0)
    return cast(BinaryIO, io.BufferedReader(_Content(file, limits), archives.BLOCK))


class _Content(io.RawIOBase):
    def __init__(self, file: BinaryIO, limits: Limits) -> None:
        self.content = gzip.GzipFile(fileobj=file, mode="rb")
        self.limits = limits

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self.content.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            count = self.content.readinto(buffer)
        except (gzip.BadGzipFile, zlib.error, EOFError):
            raise Refusal(archives.DAMAGED) from None
        self.limits.check_file(self.content.tell(), archives.UNPACKED)
        return count
