"""What an owner searches for, and whether a stored value holds it."""

import re
from collections.abc import Iterator
from typing import Any

from classifier.errors import Refusal
from classifier.mail import markup
from classifier.services.submissions.contents import even_out

SHORTEST_BYTES = 4  # so that a name of two Chinese characters is enough
LONGEST = 200
_CONTEXT = 60
_NUMBER = re.compile(r"\+?[\d ()./-]+")
_FEWEST_DIGITS = 7


class Phrase:
    """A name, address or phrase. It is found in any case and spacing, and also inside a longer word.

    >>> Phrase("ann  LEE").is_in({"text": "Signed,\\nAnn\\nLee"})
    True
    >>> Phrase("4111 1111 1111").is_in("card 4111-1111-1111-1111")
    True
    """

    def __init__(self, typed: str) -> None:
        self.text = " ".join(typed.split())
        folded = even_out(self.text)
        if len(folded.encode(errors="replace")) < SHORTEST_BYTES:
            raise Refusal(
                f"Give at least {SHORTEST_BYTES} letters or digits: fewer would match far too much."
            )
        if len(self.text) > LONGEST:
            raise Refusal(f"Give at most {LONGEST} characters. A part of the text is enough to find it.")
        self._pattern = re.compile(_spelled_loosely(folded))

    def is_in(self, value: Any) -> bool:
        """Tell whether a text holds the phrase, or any text within a list or dict."""
        return any(self._pattern.search(even_out(text)) for text in _texts(value))

    def excerpt(self, value: Any) -> str:
        """Give the words around the phrase's first place in a value, or else the value's beginning."""
        texts = [" ".join(text.split()) for text in _texts(value)]
        for text in texts:
            if found := self._pattern.search(even_out(text)):
                return _stretch(text, found.start() - _CONTEXT, found.end() + _CONTEXT)
        return _stretch(" · ".join(texts), 0, 2 * _CONTEXT)


def _spelled_loosely(folded: str) -> str:
    """People group the digits of a card or telephone number as they please, and a reply quotes with ">"."""
    digits = re.findall(r"\d", folded)
    if _NUMBER.fullmatch(folded) and len(digits) >= _FEWEST_DIGITS:
        return r"[\s()./-]{0,3}".join(digits)
    return r"\s[\s>]*".join(map(re.escape, folded.split()))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
        if markup.is_html(value):  # Pages and models read it without its tags and entities.
            yield markup.to_text(value)
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)


def _stretch(text: str, start: int, end: int) -> str:
    before = "…" if start > 0 else ""
    after = "…" if end < len(text) else ""
    return before + text[max(start, 0) : end] + after
