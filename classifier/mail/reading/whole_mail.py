"""A whole mail (RFC 822), taken apart into who sent it, its text and its files."""

import hashlib
import mimetypes
from collections.abc import Iterator
from dataclasses import replace
from email.errors import MessageError

from classifier import charsets
from classifier.errors import Refusal
from classifier.mail.contents import Attachment, Mail
from classifier.mail.reading import bodies, customers, headers, mime, robots

# Besides its own error, Python's parser raises these on some malformed headers.
DAMAGE = (MessageError, ValueError, LookupError, AttributeError, TypeError, RecursionError)

_LONGEST_HEADER = 2_000
_LONGEST_LIST_OF_ADDRESSES = 20_000
_LONGEST_FILE_NAME = 255
_MAIL_HEADERS = {"from", "to", "subject", "date", "message-id", "received", "content-type"}
_IDENTIFYING_HEADERS = ("message-id", "from", "reply-to", "date", "subject")
_FORWARD_MARK = "---------- Forwarded message ----------"


def read(raw: bytes) -> Mail:
    """Take a mail apart. Raises Refusal for bytes that are no mail, past a limit, or too damaged to read."""
    try:
        root = mime.parse(raw)
        if not _is_mail(root):
            raise Refusal("This is not a mail: it does not begin with headers such as From and Subject.")
        return _take_apart(root)
    except DAMAGE:
        raise Refusal("This mail is too damaged to read.") from None


def _is_mail(root: mime.Part) -> bool:
    return not _MAIL_HEADERS.isdisjoint(root.headers)


def _take_apart(root: mime.Part) -> Mail:
    encoding = bodies.encoding_of(root)

    def written(name: str) -> str:
        return charsets.decode(b", ".join(root.headers.get(name, [])), encoding)

    def people(name: str) -> list[headers.Person]:
        return headers.people(written(name)[:_LONGEST_LIST_OF_ADDRESSES])

    def addresses(name: str) -> list[str]:
        return [person.address for person in people(name)]

    readable = {headers.storable(name): _readable(root.header(name), encoding) for name in root.headers}
    body = bodies.find(root)
    files = [(part, _enclosed_mail(part)) for part in body.files]
    forwards = [forward for _, forward in files if forward]
    sender = next(iter(people("from")), headers.Person("", ""))
    addressing = customers.Addressing(readable, addresses, body.text, [each.reply_to for each in forwards])
    return Mail(
        sender_name=sender.name,
        sender_address=sender.address,
        reply_to=customers.reply_address(addressing),
        cc=tuple(dict.fromkeys(addresses("cc"))),
        subject=readable.get("subject", ""),
        body="\n\n".join(filter(None, [body.text, *map(_as_forward, forwards)])),
        html=body.html,
        attachments=tuple(_attachments(files, encoding)),
        message_id=next(iter(headers.message_ids(written("message-id"))), readable.get("message-id", "")),
        in_reply_to=next(iter(headers.message_ids(written("in-reply-to"))), ""),
        references=tuple(headers.message_ids(written("references"))),
        is_automatic=robots.is_robots(readable, sender=sender.address, body=body.text),
        headers=readable,
        digest=_digest(root),
    )


def _readable(value: bytes, encoding: str) -> str:
    return headers.readable(charsets.decode(value[:_LONGEST_HEADER], encoding))


def _enclosed_mail(part: mime.Part) -> Mail | None:
    return _take_apart(part.enclosed) if part.enclosed and _is_mail(part.enclosed) else None


def _as_forward(mail: Mail) -> str:
    sender = headers.Person(mail.sender_name, mail.sender_address)
    return f"{_FORWARD_MARK}\nFrom: {sender}\nSubject: {mail.subject}\n\n{mail.body}".strip()


def _attachments(files: list[tuple[mime.Part, Mail | None]], encoding: str) -> Iterator[Attachment]:
    for part, forward in files:
        content_id = _readable(part.header("content-id"), encoding).strip("<>")
        yield Attachment(
            name=_readable(bodies.file_name(part), encoding) or _invented_name(part, forward),
            content_type=part.content_type,
            content=part.content,
            content_id=content_id,
            is_inline=not part.is_attached and (bool(content_id) or part.content_type.startswith("image/")),
        )
        if forward:
            yield from (replace(each, is_from_forward=True) for each in forward.attachments)


def _invented_name(part: mime.Part, forward: Mail | None) -> str:
    if forward:
        return f"{forward.subject or 'Forwarded mail'}"[: _LONGEST_FILE_NAME - len(".eml")] + ".eml"
    return "Unnamed" + (mimetypes.guess_extension(part.content_type) or "")


def _digest(root: mime.Part) -> str:
    """Stored digests are compared with this, so it must not change, or depend on how a mail is read.

    It leaves out what servers add or alter on the way: other headers, boundaries, transfer encodings, spaces.
    """
    written = [root.header(name) for name in _IDENTIFYING_HEADERS] + [part.content for part in root.leaves()]
    each = (hashlib.sha256(piece.translate(None, b" \t\r\n")).digest() for piece in written)
    return hashlib.sha256(b"".join(each)).hexdigest()
