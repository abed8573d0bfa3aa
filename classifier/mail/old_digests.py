"""The digest by which releases up to 0.2.0 knew a mail, and by which their databases still know it.

It is of the text as they read it, faults and all, so nothing here may be improved.
"""

import codecs
import email
import email.policy
import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage
from email.utils import getaddresses
from functools import cache
from typing import Any, cast

from classifier.errors import Refusal
from classifier.mail import markup
from classifier.mail.reading import DAMAGE
from classifier.mail.reading.headers import storable
from classifier.mail.reading.mime import Totals

_LONGEST_HEADER = 2_000


def old_digests(raw: bytes) -> list[str]:
    """Give the digest of a mail that `read` has accepted, or none if those releases could not read it."""
    # This parser can find parts where the present one found none, so it needs the limits too.
    policy = _Policy(header_factory=cache(HeaderRegistry())).clone(totals=Totals())  # type: ignore[call-arg]
    try:
        parsed = email.message_from_bytes(raw.removeprefix(codecs.BOM_UTF8), _Message, policy=policy)
        written = _written(cast(EmailMessage, parsed))
    except (Refusal, *DAMAGE):
        return []
    return [hashlib.sha256(json.dumps(written).encode()).hexdigest()]


class _Policy(email.policy.EmailPolicy):
    totals: Totals | None = None

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        cast(Totals, self.totals).add_header(value[:_LONGEST_HEADER])
        return name, value[:_LONGEST_HEADER].strip()


class _Message(EmailMessage):
    level = 0

    def attach(self, payload: Any) -> None:
        payload.level = self.level + 1
        cast(Totals, cast(_Policy, self.policy).totals).add_part(payload.level)
        super().attach(payload)


def _written(message: EmailMessage) -> list[object]:
    senders = (address for _, address in getaddresses([_header(message, "from") or ""]) if "@" in address)
    text = "\n\n".join(filter(None, [_header(message, "subject"), *_texts(message)]))
    files = filter(_is_attachment, message.walk())
    names = [storable(part.get_filename() or f"Unnamed ({part.get_content_type()})") for part in files]
    return [_header(message, "message-id") or "", next(senders, ""), _header(message, "date"), text, names]


def _header(message: EmailMessage, wanted: str) -> str | None:
    for name, value in message.raw_items():
        if name.lower() == wanted:
            with suppress(*DAMAGE):
                return storable(" ".join(str(message.policy.header_fetch_parse(name, value)).split()))
    return None


def _texts(part: EmailMessage) -> Iterator[str]:
    content_type = part.get_content_type()
    children = cast(list[EmailMessage], part.get_payload() if part.is_multipart() else [])
    if content_type == "message/rfc822" and children:
        yield f"---------- Forwarded message ----------\nSubject: {_header(children[0], 'subject') or ''}"
        yield from _texts(children[0])
    elif content_type == "multipart/alternative":
        forms = (list(filter(None, _texts(child))) for child in children)
        yield from next(filter(None, forms), [])
    elif children:
        for child in children:
            yield from _texts(child)
    elif _is_attachment(part):
        return
    elif content_type == "text/html":
        yield markup.to_text(_decoded(part))
    elif content_type.startswith(("text/", "multipart/")):
        yield _decoded(part).strip()


def _is_attachment(part: EmailMessage) -> bool:
    return part.is_attachment() or bool(part.get_filename())


def _decoded(part: EmailMessage) -> str:
    content = cast(bytes, part.get_payload(decode=True))
    try:
        text = content.decode(part.get_content_charset("utf-8"), errors="replace")
    except LookupError:
        text = content.decode(errors="replace")
    return storable(text.replace("\r\n", "\n"))
