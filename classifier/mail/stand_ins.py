"""A small mail that stands in for one too large to take whole."""

import email.policy
import re
from email.message import EmailMessage

NOTE_NAME = "Files too large to keep.txt"

_BLANK_LINE = re.compile(rb"(?<=\n)\r?\n")
_MIME_HEADER = re.compile(
    rb"^(?:content-[\w-]+|mime-version):.*\n(?:[ \t].*\n)*", re.IGNORECASE | re.MULTILINE
)


def make(beginning: bytes, *, text: str, note: str) -> bytes:
    """Write a mail with the large one's headers and this text. The note is a file, so no model reads it."""
    head = _BLANK_LINE.split(beginning, maxsplit=1)[0]
    content = EmailMessage(email.policy.SMTP)
    content.set_content(text, cte="base64")
    content.add_attachment(note, filename=NOTE_NAME, cte="base64")
    content.set_boundary("=_stand-in")
    return _MIME_HEADER.sub(b"", head) + bytes(content)
