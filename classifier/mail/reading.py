"""A whole mail (RFC 822), taken apart into who sent it, its text and the names of its attachments."""

import codecs
import email
import email.policy
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import MessageError
from email.message import EmailMessage
from email.utils import getaddresses
from typing import cast

from classifier.errors import Refusal
from classifier.mail import markup
from classifier.mail.contents import Attachment, Mail

# Python parses a header in time that grows with the square of its length.
_LONGEST_HEADER = 2_000
_MOST_PARTS = 1_000
# Besides its own error, Python's parser raises these on some malformed headers.
_DAMAGE = (MessageError, ValueError, LookupError, AttributeError, TypeError, RecursionError)
_MAIL_HEADERS = {"from", "to", "subject", "date", "message-id", "received", "content-type"}
_AUTOMATIC_HEADERS = {"x-autoreply", "x-autorespond"}
_AUTOMATIC_PRECEDENCES = {"auto_reply", "bulk", "junk"}
_FORWARD_MARK = "---------- Forwarded message ----------"
_MESSAGE_ID = re.compile(r"<[^<>\s]+>")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _BoundedPolicy(email.policy.EmailPolicy):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        # Python does not decode a body whose transfer encoding has a space beside it.
        return name, value[:_LONGEST_HEADER].strip()


def read(raw: bytes) -> Mail:
    """Take a mail apart. Raises Refusal for bytes that are no mail, or are too damaged to read."""
    try:
        parsed = email.message_from_bytes(raw.removeprefix(codecs.BOM_UTF8), policy=_BoundedPolicy())
        return _take_apart(cast(EmailMessage, parsed))
    except _DAMAGE:
        raise Refusal("This mail is too damaged to read.") from None


def _take_apart(message: EmailMessage) -> Mail:
    headers = _headers(message)
    if _MAIL_HEADERS.isdisjoint(headers):
        raise Refusal("This is not a mail: it does not begin with headers such as From and Subject.")
    if sum(1 for _ in message.walk()) > _MOST_PARTS:
        raise Refusal(f"This mail has more than {_MOST_PARTS:,} parts.")
    sender_name, sender_address = _first_address(headers.get("from", ""))
    _, reply_address = _first_address(headers.get("reply-to", ""))
    return Mail(
        sender_name=sender_name,
        sender_address=sender_address,
        reply_to=reply_address or sender_address,
        subject=headers.get("subject", ""),
        body="\n\n".join(filter(None, _texts(message))),
        html=_html(message),
        attachments=tuple(_attachments(message)),
        cc=tuple(address for _, address in getaddresses([headers.get("cc", "")]) if "@" in address),
        in_reply_to=next(iter(_MESSAGE_ID.findall(headers.get("in-reply-to", ""))), ""),
        references=tuple(_MESSAGE_ID.findall(headers.get("references", ""))),
        message_id=headers.get("message-id", ""),
        is_automatic=_is_automatic(message, headers, sender_address),
        headers=headers,
    )


def _headers(message: EmailMessage) -> dict[str, str]:
    """Each header on one line. A malformed one is left out, so that the rest of the mail is still read."""
    headers: dict[str, str] = {}
    for name, raw_value in message.raw_items():
        with suppress(*_DAMAGE):
            value = str(message.policy.header_fetch_parse(name, raw_value))
            headers.setdefault(_storable(name.lower()), _storable(" ".join(value.split())))
    return headers


def _first_address(header: str) -> tuple[str, str]:
    """The name and the address, or two blanks."""
    found = (pair for pair in getaddresses([header]) if "@" in pair[1])
    return next(found, ("", ""))


def _is_automatic(message: EmailMessage, headers: dict[str, str], sender_address: str) -> bool:
    return (
        not headers.get("auto-submitted", "no").lower().startswith("no")
        or headers.get("precedence", "").lower() in _AUTOMATIC_PRECEDENCES
        or not _AUTOMATIC_HEADERS.isdisjoint(headers)
        or headers.get("return-path") == "<>"
        or message.get_content_type() == "multipart/report"
        or sender_address.lower().startswith("mailer-daemon@")
    )


def _texts(part: EmailMessage) -> Iterator[str]:
    """The texts that a mail program would show, in order. A mail forwarded as an attachment is one."""
    content_type = part.get_content_type()
    children = cast(list[EmailMessage], part.get_payload() if part.is_multipart() else [])
    if content_type == "message/rfc822" and children:
        yield f"{_FORWARD_MARK}\nSubject: {_headers(children[0]).get('subject', '')}"
        yield from _texts(children[0])
    elif content_type == "multipart/alternative":
        # The plainest form comes first, though some programs leave it empty.
        forms = (list(filter(None, _texts(child))) for child in children)
        yield from next(filter(None, forms), [])
    elif children:
        for child in children:
            yield from _texts(child)
    elif _is_attachment(part):
        return
    elif content_type == "text/html":
        yield markup.to_text(_decoded(part))
    elif content_type.startswith(("text/", "multipart/")):  # a multipart whose boundary is missing is text
        yield _decoded(part).strip()


def _is_attachment(part: EmailMessage) -> bool:
    return part.is_attachment() or bool(part.get_filename())


def _decoded(part: EmailMessage) -> str:
    content = cast(bytes, part.get_payload(decode=True))
    try:
        text = content.decode(part.get_content_charset("utf-8"), errors="replace")
    except LookupError:  # such as "unknown-8bit", which mail servers write
        text = content.decode(errors="replace")
    return _storable(text.replace("\r\n", "\n"))


def _html(message: EmailMessage) -> str:
    part = message.get_body(preferencelist=["html"])
    return _decoded(cast(EmailMessage, part)) if part else ""


def _attachments(message: EmailMessage) -> Iterator[Attachment]:
    for part in message.walk():
        if _is_attachment(part):
            inner = cast(list[EmailMessage], part.get_payload()) if part.is_multipart() else []
            yield Attachment(
                name=_storable(part.get_filename() or f"Unnamed ({part.get_content_type()})"),
                content_type=part.get_content_type(),
                content=bytes(inner[0]) if inner else cast(bytes, part.get_payload(decode=True)),
                content_id=str(part.get("content-id", "")).strip("<> "),
                is_inline=not part.is_attachment(),
            )


def _storable(text: str) -> str:
    """PostgreSQL stores no NUL, and UTF-8 no lone surrogate."""
    return _SURROGATE.sub("\ufffd", text.replace("\0", ""))
