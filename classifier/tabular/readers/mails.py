"""Mail as examples: an mbox file, a single .eml, or either inside a zip. The inbox's reader reads each."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from classifier import mail
from classifier.errors import Refusal
from classifier.mail import evidence
from classifier.tabular import decoding
from classifier.tabular.limits import Limits, size
from classifier.tabular.readers import mail_tags
from classifier.tabular.source import Broken, Records, Several, Source

SOURCE = Source(
    "mbox",
    unit="message",
    names=("text", "from", "date", "label"),
    kinds=("text", "ignore", "date", None),
    label="label",
    invented=True,
)

OFFICE_SIGN = b"\xd0\xcf\x11\xe0"  # of Outlook's .msg files, as of any old Office file
OUTLOOK_ADVICE = "Save the mails as .eml files, and zip them with a folder for each label."

# As in "From ann@example.org Mon Mar  4 10:00:00 2024". A sentence that starts with "From" is none.
_SEPARATOR = re.compile(rb"(\xef\xbb\xbf)?From \S* +\w{3},? +\w+ +\w+ .*\d:\d\d")
_LINE_END = re.compile(rb"\r\n?")
_ESCAPED = re.compile(rb">+From ")
_HEADERS = re.compile(rb"(\xef\xbb\xbf)?([\w-]+:.*\n([ \t].*\n)*){2,}+(\n|.*\Z)")
_SENDER = re.compile(rb"^(from|received|return-path):", re.IGNORECASE | re.MULTILINE)


def recognises(start: bytes) -> bool:
    """Whether a file that starts with these bytes is a mailbox or a mail."""
    start = _LINE_END.sub(b"\n", start)
    headers = _HEADERS.match(start)
    return bool(_SEPARATOR.match(start.lstrip()) or (headers and _SENDER.search(headers[0])))


def is_outlooks(name: str, start: bytes) -> bool:
    """Whether a file of this name, which starts with these bytes, is a mail in Outlook's own format."""
    return name.lower().endswith(".msg") and start.startswith(OFFICE_SIGN)


def probe() -> Source:
    note = (
        "A mail's label is its tag, such as a Gmail label. To label mails by folder, "
        "import a zip with a folder of .eml files, or an .mbox file, for each label."
    )
    return replace(SOURCE, notes=(note,))


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    return enumerate(examples(file, "", limits), 1)


def examples(file: BinaryIO, label: str, limits: Limits) -> Iterator[list[str]]:
    """The cells of each mail in the file. Without a label, a mail's own tags give it one."""
    for raw in raw_mails(file, limits):
        try:
            read = mail.read(raw)
        except Refusal as refusal:
            reason = str(refusal).rstrip(".")
            yield Broken([raw[:200].decode(errors="replace")], reason[0].lower() + reason[1:])
        else:
            text = evidence.text_to_store(read, with_subject=True)
            yield [text, read.sender_address, read.headers.get("date", ""), label or _tags(read)]


def raw_mails(file: BinaryIO, limits: Limits) -> Iterator[bytes]:
    """Yield the bytes of each mail in a mailbox, or of a single mail.

    The standard `mailbox` module needs a file on disk, and cuts a mail at any line that starts "From".
    """
    most = 4 * limits.row_bytes  # most of a large mail is attachments, which are not kept
    message = bytearray()
    for line in _lines(file, most):
        if _SEPARATOR.match(line):
            if message:
                yield bytes(message)
            message.clear()
        elif message or line.strip():
            message += line[1:] if _ESCAPED.match(line) else line
        if len(message) >= most:
            raise Refusal(f"A mail is larger than the limit of {size(most)} a mail.")
    if message:
        yield bytes(message)


def _lines(file: BinaryIO, most: int) -> Iterator[bytes]:
    """Each line, ending in LF whatever it ended in. Latin-1 leaves every other byte as it is."""
    for line in decoding.pieces(file, "latin-1", most):
        yield _LINE_END.sub(b"\n", line.encode("latin-1"))


def _tags(read: mail.Mail) -> str:
    own = mail_tags.given_by_a_person(read.headers)
    return Several(json.dumps(own, ensure_ascii=False)) if len(own) > 1 else "".join(own)
