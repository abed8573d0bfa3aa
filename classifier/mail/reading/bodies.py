"""Telling the parts that a mail program shows as the message from those that it offers as files."""

import html
import re
from dataclasses import dataclass

from classifier import charsets
from classifier.mail import markup
from classifier.mail.reading import headers
from classifier.mail.reading.mime import Part

_TEXT_TYPES = {"text/plain", "text/html", "text/enriched", "text/markdown"}
# Exchange makes such a file of the text that follows a picture.
_REST_OF_THE_TEXT = re.compile(rb"ATT\d+\.(?:txt|html?)")
_DOCUMENT = re.compile(r"\s*<(?:!doctype html|html)\b.*</html>\s*", re.IGNORECASE | re.DOTALL)
_META_CHARSET = re.compile(rb"<meta[^<>]{1,200}charset=[\"']?([\w-]+)", re.IGNORECASE)
_META_WITHIN_BYTES = 4096
_WORD = re.compile(r"\w+")
_OF_A_STUB = re.compile(
    r"html|mime|browser|plain.?text|(?:mail|this) (?:app|client|program|reader)"
    r"|(?:view|display|read) this (?:e-?mail|message)",
    re.IGNORECASE,
)
_MOST_WORDS_MISSING = 0.05
_MOST_WORDS_IN_A_STUB = 60


@dataclass(frozen=True)
class Piece:
    """A stretch of the message. `html` is "" if it came only as plain text."""

    text: str
    html: str = ""


@dataclass(frozen=True)
class Body:
    """`files` are the other parts, in order, with the enclosed mails among them."""

    text: str
    html: str
    files: tuple[Part, ...]


def find(root: Part) -> Body:
    """Find a mail's own message and its files."""
    leaves = list(root.leaves())
    files: list[Part] = []
    pieces = _pieces(root, files, first=leaves[0])
    if not any(piece.text for piece in pieces):
        attached_texts = [part for part in files if part.content_type in _TEXT_TYPES and not part.enclosed]
        pieces += map(_piece, attached_texts[:1])
    text = "\n\n".join(piece.text for piece in pieces if piece.text)
    return Body(text, _as_html(pieces), tuple(files))


def file_name(part: Part) -> bytes:
    """Give the undecoded name that a part has as a file, or nothing."""
    return part.parameters.get("filename") or part.parameters.get("name", b"")


def encoding_of(root: Part) -> str:
    """Give the encoding of a mail's text, which is the best guess at that of its unlabelled headers."""
    texts = [part for part in root.leaves() if part.content_type in _TEXT_TYPES]
    if not texts:
        return ""
    content, label = texts[0].content, _label(texts[0])
    codec = label if content.isascii() else charsets.choose(content, label)
    return "" if codec.startswith("utf") else codec


def _pieces(part: Part, files: list[Part], *, first: Part) -> list[Piece]:
    """Give what a part adds to the message, and add its other parts to `files`."""
    if not part.children:
        is_shown = _is_shown(part, may_have_a_name=part is first)
        if part.is_attached or (not is_shown and part.content):
            files.append(part)
        return [_piece(part)] if is_shown else []
    if part.content_type == "multipart/alternative":
        return _best_form([_pieces(child, files, first=next(child.leaves())) for child in part.children])
    children = part.children[:1] if part.content_type == "multipart/signed" else part.children
    return [piece for child in children for piece in _pieces(child, files, first=first)]


def _is_shown(part: Part, *, may_have_a_name: bool) -> bool:
    is_text = part.content_type in _TEXT_TYPES or part.content_type.startswith("multipart/")  # no boundary
    if not is_text or part.enclosed:
        return False
    if _REST_OF_THE_TEXT.fullmatch(file_name(part)):
        return True
    return not part.is_attached and (may_have_a_name or not file_name(part))


def _best_form(forms: list[list[Piece]]) -> list[Piece]:
    """A mail program shows the HTML. The plain form is taken for it only where it says the same."""
    whole = [Piece("\n\n".join(filter(None, (each.text for each in form))), _as_html(form)) for form in forms]
    plain = next((form.text for form in whole if form.text and not form.html), "")
    rich = next((form for form in reversed(whole) if form.html and form.text), None)
    if rich is None:
        pictures = "" if plain else "".join(form.html for form in whole)
        return [Piece(plain, pictures)]
    plain_words, rich_words = _words(plain), _words(rich.text)
    if plain and len(rich_words - plain_words) <= _MOST_WORDS_MISSING * len(rich_words):
        return [Piece(plain, rich.html)]
    is_no_stub = len(plain_words - rich_words) > len(rich_words) and not _OF_A_STUB.search(plain)
    if is_no_stub or len(plain_words) > max(_MOST_WORDS_IN_A_STUB, 2 * len(rich_words)):
        return [Piece(plain), rich]
    return [rich]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold().replace("_", " ")))


def _piece(part: Part) -> Piece:
    text = headers.storable(charsets.decode(part.content, _label(part)))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if part.content_type == "text/html" or _DOCUMENT.fullmatch(text):
        return Piece(headers.storable(markup.to_text(text)), text)
    if part.parameter("format") == "flowed":
        text = _unwrapped(text, deletes_space=part.parameter("delsp") == "yes")
    return Piece(text.strip())


def _label(part: Part) -> str:
    meta = part.content_type == "text/html" and _META_CHARSET.search(part.content, 0, _META_WITHIN_BYTES)
    return part.parameter("charset") or (meta[1].decode() if meta else "")


def _unwrapped(text: str, *, deletes_space: bool) -> str:
    """Join the lines of format=flowed (RFC 3676), in which a line that ends in a space goes on."""
    written = []
    open_depth = None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        is_signature_mark = words == "-- "
        if depth != open_depth or is_signature_mark:
            written.append("\n" + (">" * depth + " " if depth else ""))
        goes_on = words.endswith(" ") and not is_signature_mark
        written.append(words[:-1] if goes_on and deletes_space else words)
        open_depth = depth if goes_on else None
    return "".join(written)


def _as_html(pieces: list[Piece]) -> str:
    """The plain pieces are in it too, or whoever is shown the HTML would miss them."""
    if not any(piece.html for piece in pieces):
        return ""
    plain = '<div style="white-space: pre-wrap">{}</div>'
    shown = (piece for piece in pieces if piece.html or piece.text)
    return "\n".join(piece.html or plain.format(html.escape(piece.text)) for piece in shown)
