"""Reading what was posted to a public form, as a browser's form or as JSON."""

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote_to_bytes

from django.core.exceptions import TooManyFilesSent
from django.http import HttpRequest

from classifier.mail import Attachment
from classifier.services import cleaning
from classifier.services.inbox import form_files

# A script that names no type for its JSON sends it as plain text.
JSON_TYPES = ("application/json", "text/plain")
NOT_KEPT = ("csrfmiddlewaretoken", "_once")
LOST_LETTER = "\ufffd"
NOT_UTF_8 = (
    "This was not sent in the encoding UTF-8, so some of its letters were lost on the way. Mend them and "
    'send it again. If the form is on your own site, add accept-charset="utf-8" to it.'
)


@dataclass(frozen=True)
class Post:
    """Each name and value in the order in which they came, and the reason if they cannot be taken."""

    pairs: list[tuple[str, str]]
    problem: str = ""
    files: list[Attachment] = field(default_factory=list)

    @property
    def text_bytes(self) -> int:
        """The length of all that it holds besides its files."""
        return sum(len(name.encode()) + len(text.encode()) for name, text in self.pairs)


def is_json(request: HttpRequest) -> bool:
    """Whether a program sent this, and so is answered in JSON."""
    return request.content_type in JSON_TYPES


def may_have_files(request: HttpRequest) -> bool:
    """Whether it is of the one type that can carry files."""
    return request.content_type == "multipart/form-data"


def read(request: HttpRequest) -> Post:
    """Read a post whose length is within the limit."""
    post = _from_json(request.body) if is_json(request) else _from_form(request)
    kept = [(cleaning.storable(name), cleaning.storable(text)) for name, text in post.pairs]
    return Post([(name, text) for name, text in kept if name not in NOT_KEPT], post.problem, post.files)


def _from_form(request: HttpRequest) -> Post:
    raw = request.body
    if not may_have_files(request):
        raw = unquote_to_bytes(raw)
        request.encoding = "utf-8"  # whatever the post says of itself, since its bytes are checked below
    try:
        pairs = [(name, text) for name, texts in request.POST.lists() for text in texts]
    except TooManyFilesSent:
        return Post([], f"No form takes more than {form_files.limits()}.")
    if files := _files(request):
        # The files' bytes are no text, so a lost letter shows only by the mark that replaced it.
        is_garbled = any(LOST_LETTER in text for _, text in pairs) and LOST_LETTER.encode() not in raw
        return Post(pairs, NOT_UTF_8 if is_garbled else "", files)
    try:
        raw.decode()
    except UnicodeDecodeError:
        return Post(pairs, NOT_UTF_8)
    return Post(pairs)


def _files(request: HttpRequest) -> list[Attachment]:
    return [
        Attachment(cleaning.storable(file.name or ""), file.content_type or "", file.read())
        for _, files in request.FILES.lists()
        for file in files
    ]


def _from_json(body: bytes) -> Post:
    try:
        sent = json.loads(body.decode("utf-8-sig"), parse_int=str, parse_float=str, parse_constant=str)
        if isinstance(sent, dict):
            return Post([(name, text) for name, value in sent.items() for text in _texts(value)])
    except UnicodeDecodeError:
        return Post([], "JSON must be sent in the encoding UTF-8.")
    except (ValueError, RecursionError):
        return Post([], "This is not valid JSON.")
    return Post([], "The JSON must be an object, with a value for each input.")


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    given = [each for each in values if each is not None]
    return [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in given]
