"""Reading what was posted to a public form, as a browser's form or as JSON."""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_to_bytes

from django.http import HttpRequest

from classifier.services import cleaning

# A script that names no type for its JSON sends it as plain text.
JSON_TYPES = ("application/json", "text/plain")
NOT_KEPT = ("csrfmiddlewaretoken", "_once")
NOT_UTF_8 = (
    "This was not sent in the encoding UTF-8, so some of its letters were lost on the way. Mend them and "
    'send it again. If the form is on your own site, add accept-charset="utf-8" to it.'
)


@dataclass(frozen=True)
class Post:
    """Each name and value in the order in which they came, and the reason if they cannot be taken."""

    pairs: list[tuple[str, str]]
    problem: str = ""


def is_json(request: HttpRequest) -> bool:
    """Whether a program sent this, and so is answered in JSON."""
    return request.content_type in JSON_TYPES


def read(request: HttpRequest) -> Post:
    """Read a post whose length is within the limit."""
    post = _from_json(request.body) if is_json(request) else _from_form(request)
    kept = [(cleaning.storable(name), cleaning.storable(text)) for name, text in post.pairs]
    return Post([(name, text) for name, text in kept if name not in NOT_KEPT], post.problem)


def _from_form(request: HttpRequest) -> Post:
    raw = request.body
    if request.content_type != "multipart/form-data":
        raw = unquote_to_bytes(raw)
        request.encoding = "utf-8"  # whatever the post says of itself, since its bytes are checked below
    pairs = [(name, text) for name, texts in request.POST.lists() for text in texts]
    if request.FILES:
        return Post(pairs, "This form takes no files. Please send it without.")
    try:
        raw.decode()
    except UnicodeDecodeError:
        return Post(pairs, NOT_UTF_8)
    return Post(pairs)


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
