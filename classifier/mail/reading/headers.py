"""Headers as text, and the addresses in them."""

import re
from dataclasses import dataclass
from email.errors import HeaderParseError
from email.header import decode_header

from classifier import charsets

LONGEST_ADDRESS = 254

_WORD = r"=\?[\w.:*-]+\?[bq]\?[ ->@-~]*\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*", re.IGNORECASE | re.ASCII)
_UNSTORABLE = re.compile("[\ud800-\udfff]")
_MESSAGE_ID = re.compile(r"<[^<>\s]+>")
_TOKEN = re.compile(rf'(?ai:{_WORD})|"(?:[^"\\]|\\.)*+"|<[^<>]*+>|\([^()]*+\)|\\.|[^"<(,;:\\\s]+|\s+|.')
_ATOM = r'[^\s"<>()\[\],;:@\\]+'
_ADDRESS = re.compile(rf'(?:{_ATOM}|"[^"\\]+")@(?:[^\W_]|[^\0-\x7f\s]|[.-])+')


@dataclass(frozen=True)
class Person:
    name: str
    address: str

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>" if self.name else self.address


def storable(text: str) -> str:
    """PostgreSQL stores no NUL, and UTF-8 no lone surrogate."""
    return _UNSTORABLE.sub("\ufffd", text.replace("\0", ""))


def readable(value: str) -> str:
    """Decode a header's encoded words, and put it on one line.

    >>> readable("=?utf-8?q?Geb=C3?= =?utf-8?q?=BChr?=  twice")
    'Gebühr twice'
    """
    return " ".join(storable(_ENCODED_WORDS.sub(_decode_words, value)).split())


def message_ids(value: str) -> list[str]:
    """List the ids in a header such as References, with their angle brackets."""
    return _MESSAGE_ID.findall(storable(value))


def people(value: str) -> list[Person]:
    """List those whom a header names. Python's own parsers lose the address after an unquoted [ or @.

    >>> [str(each) for each in people("Lee, Ann [Shop] <ann@example.org>, bob@example.org (Bob)")]
    ['Lee, Ann [Shop] <ann@example.org>', 'Bob <bob@example.org>']
    """
    return _people(storable(value)) or _people(readable(value))  # Some programs encode the address too.


def _people(value: str) -> list[Person]:
    found = []
    name_so_far: list[str] = []
    tokens: list[str] = []
    for token in [*_TOKEN.findall(value), ";"]:
        if token not in {",", ";"}:
            tokens.append(token)
            continue
        if person := _person(name_so_far, tokens):
            found.append(person)
        if person or token == ";":
            name_so_far = []
        else:
            name_so_far += [*tokens, token]
        tokens = []
    return found


def _person(name_so_far: list[str], tokens: list[str]) -> Person | None:
    bracketed = [index for index, token in enumerate(tokens) if token[0] == "<" and "@" in token]
    if bracketed:
        address = tokens[bracketed[-1]][1:-1].strip().removeprefix("mailto:")
        name = name_so_far + tokens[: bracketed[-1]]
    else:
        words = "".join(token for token in tokens if token[0] != "(").rpartition(":")[2].split()
        address = next((word.strip("<>[]'") for word in reversed(words) if "@" in word), "")
        name = [token[1:-1] for token in tokens if token[0] == "("]
    address = address.rstrip(".")
    if len(address) > LONGEST_ADDRESS or not address.isprintable() or not _ADDRESS.fullmatch(address):
        return None
    return Person(readable("".join(map(_unquoted, name))).strip(", "), address)


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token.startswith('"') else token


def _decode_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    # A label may end in a language, as in "utf-8*de".
    return "".join(charsets.decode(piece, (label or "").partition("*")[0]) for piece, label in pieces)
