"""All the text in a mail, for searching: also its headers, its links and its files' names and text."""

import codecs
import re
from contextlib import suppress
from urllib.parse import unquote

from classifier import charsets
from classifier.errors import Refusal
from classifier.mail import markup, reading
from classifier.mail.contents import Attachment, Mail

_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_LINK = re.compile(r"""href\s?=\s?["']?([^"'\s>]+)""", re.IGNORECASE)
_SNIFFED_BYTES = 4096


def of_mail(raw: bytes, mail: Mail) -> list[str]:
    """List the texts of a mail that has been read."""
    texts = [*_headers(raw, mail), mail.body, *map(unquote, _LINK.findall(mail.html))]
    if mail.html:
        texts.append(markup.to_text(mail.html))
    for attachment in mail.attachments:
        texts += [attachment.name, *_of_attachment(attachment)]
    return list(dict.fromkeys(filter(None, texts)))


def of_bytes(raw: bytes) -> list[str]:
    """List the texts of a mail. One that cannot be read is searched as it is."""
    with suppress(Refusal):
        return of_mail(raw, reading.read(raw))
    return [_decoded(raw)]


def _headers(raw: bytes, mail: Mail) -> list[str]:
    """As they were sent, which has those that are repeated, and as they read once decoded."""
    sent = _decoded(_END_OF_HEADERS.split(raw, maxsplit=1)[0])
    return [sent, *(value for value in mail.headers.values() if value not in sent)]


def _of_attachment(attachment: Attachment) -> list[str]:
    content = attachment.content
    if attachment.content_type == "message/rfc822":  # Its files are among the outer mail's.
        with suppress(Refusal):
            inner = reading.read(content)
            return [*_headers(content, inner), inner.body]
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return [charsets.decode(content)]
    is_binary = content.startswith(b"%PDF") or b"\0" in content[:_SNIFFED_BYTES]
    # The guess at a short text's encoding can be wrong, so it is read in both ways.
    return [] if is_binary else [_decoded(content), charsets.decode(content)]


def _decoded(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")
