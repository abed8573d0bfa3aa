"""A rule's phrases as a person types them: parted by lines, commas or semicolons, unless in quotes."""

import re
from collections.abc import Iterable

_SEPARATORS = ",;，；、،"
_PHRASE = re.compile(
    rf"""
    (?: "(?P<quoted>(?:[^"]|"")*)" | “(?P<curly>[^“”]*)” ) \s* (?=[{_SEPARATORS}]|$)
    | (?P<bare> [^\s{_SEPARATORS}] (?: [^{_SEPARATORS}] | (?<=\d),(?=\d{{3}}\b) )* )
    """,
    re.VERBOSE,
)


def read(typed: str) -> list[str]:
    """Part what was typed into phrases. The comma in a number parts nothing.

    >>> read('solicitor, legal action; "no, thanks", £1,000')
    ['solicitor', 'legal action', 'no, thanks', '£1,000']
    """
    matches = (match for line in typed.splitlines() for match in _PHRASE.finditer(line))
    return [
        match["bare"] or match["curly"] or (match["quoted"] or "").replace('""', '"') for match in matches
    ]


def write(phrases: Iterable[str]) -> str:
    """Write phrases one to a line, so that `read` gives them back."""
    return "\n".join(phrase if read(phrase) == [phrase] else _quoted(phrase) for phrase in phrases)


def _quoted(phrase: str) -> str:
    doubled = phrase.replace('"', '""')
    return f'"{doubled}"'
