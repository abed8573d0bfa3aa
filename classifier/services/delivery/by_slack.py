"""Delivering to an incoming webhook of Slack, or of a chat program that takes the same JSON."""

import html
import json
import re
from urllib.parse import urlsplit

from django.utils.text import Truncator

from classifier.services.delivery import posting
from classifier.services.delivery.notices import Notice

# Slack splits a longer message, which would leave the second part outside its code block.
MOST_CHARACTERS = 3_000
HINT_CHARACTERS = 4
WORD_JOINER = "\u2060"
_MENTION = re.compile(r"(?<![\w.])@(?=\w)")


def hint(url: str) -> str:
    """Shorten an address to what may be shown: whoever has all of it can post to the channel."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/…{parts.path[1:][-HINT_CHARACTERS:]}"


def send(notice: Notice, address: str, secret: str) -> None:
    """Post the notice to the whole address, which is the secret."""
    body = {"text": text_of(notice), "unfurl_links": False, "unfurl_media": False}
    posting.post(secret, json.dumps(body).encode(), {})


def text_of(notice: Notice) -> str:
    """Write the notice in Slack's markup, with all that the sender wrote inside one code block."""
    lines = [notice.why, *(f"{name}: {text}" for name, text in notice.values)]
    written = Truncator(_inert("\n".join(filter(None, lines)))).chars(MOST_CHARACTERS)
    return f"{_inert(notice.verdict)}\n```\n{written}\n```\n<{notice.link}|{notice.link_text}>"


def _inert(text: str) -> str:
    """Keep a text from making a link or a mention, and from closing the code block."""
    text = _MENTION.sub(f"@{WORD_JOINER}", text)
    return html.escape(text, quote=False).replace("`", "ˋ")
