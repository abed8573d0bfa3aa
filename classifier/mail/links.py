"""Web addresses, whose tracking codes would be counted as words and would fill the encoder."""

import re

_URL_CHARACTER = r"[!#-;=?-~]"  # any in ASCII but a space, a quotation mark or an angle bracket
# Mail programs write a link's address or a picture's name in brackets after its words, and may wrap it.
_BEHIND_WORDS = (
    rf"(?<=\S)<(?:https?://|mailto:|tel:)(?:{_URL_CHARACTER}|\r?\n){{1,4000}}>|\[cid:[^\]\s]{{1,200}}\]"
)
_LONG = re.compile(rf"{_BEHIND_WORDS}|<?https?://{_URL_CHARACTER}{{60,}}>?")
_ANY = re.compile(rf"<?https?://{_URL_CHARACTER}+>?")

HINT = r"://[!-~]{60}|\[cid:"  # a text with a long address matches this, or has a "<"


def without_long(text: str) -> tuple[str, list[str]]:
    """Give the text without its long addresses, and those. A text that is only addresses is kept.

    >>> without_long("See my order<https://example.org/orders?id=7> today")
    ('See my order today', ['<https://example.org/orders?id=7>'])
    """
    if not ("://" in text or "<" in text or "[cid:" in text):
        return text, []
    rest = _LONG.sub("", text)
    if rest == text or not rest.strip():
        return text, []
    return rest, _LONG.findall(text)


def without_any(text: str) -> str:
    """Give the text without any web address, unless it has nothing else."""
    if "://" not in text:
        return text
    return _ANY.sub("", text).strip() or text
