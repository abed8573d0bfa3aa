"""A text's lines, each marked as part of the message or as something to cut."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from classifier.mail import phrases

Part = Literal[
    "markup", "long address", "quoted thread", "mail headers", "signature", "disclaimer", "recurring line"
]

_LONGEST_SHORT_LINE = 250
_MOST_WORDS_IN_A_TITLE = 10
_LONGEST_SMALL_WORD = 3
_COMPANY_FORMS = ("Ltd.", "Inc.", "Co.", "Corp.")
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？", "؟")


@dataclass(slots=True)
class Line:
    """`short` is what the phrases are tried on: the line with single spaces, or "" if it is long.

    `cut_as` is None while the line belongs to the message. `is_guess` says that it may yet be the sender's.
    """

    text: str
    short: str
    is_blank: bool
    cut_as: Part | None = None
    is_guess: bool = False

    @classmethod
    def read(cls, text: str) -> "Line":
        spaced = " ".join(text.split())
        return cls(text, spaced if len(spaced) <= _LONGEST_SHORT_LINE else "", is_blank=not spaced)


def read_lines(text: str) -> list[Line]:
    """Split a text into lines, none of them cut."""
    return [Line.read(line) for line in text.splitlines()]


def mark(lines: Iterable[Line], part: Part, *, is_guess: bool = False) -> None:
    """Cut those of the lines that are not cut yet."""
    for line in lines:
        if not line.cut_as:
            line.cut_as = part
            line.is_guess = is_guess


def kept(lines: Iterable[Line]) -> list[Line]:
    """List the lines that say something and are not cut."""
    return [line for line in lines if not line.cut_as and not line.is_blank]


def said(lines: Iterable[Line]) -> list[Line]:
    """List the kept lines below the greeting, or below a subject such as "Re: Your card"."""
    written = kept(lines)
    for index, line in enumerate(written[:2]):
        if phrases.GREETING.fullmatch(line.short):
            return written[index + 1 :]
    if written and phrases.SUBJECT_PREFIX.match(written[0].short):
        return written[1:]
    return written


def paragraphs(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Group the kept lines, parting them at each blank or cut line."""
    for is_gap, group in groupby(lines, lambda line: line.is_blank or line.cut_as is not None):
        if not is_gap:
            yield list(group)


def join(lines: Iterable[Line], separator: str = "\n") -> str:
    """Put lines together again as one text."""
    return separator.join(line.text for line in lines)


def is_prose(text: str) -> bool:
    """Tell a sentence from a name, a job title or a way to reach someone.

    >>> is_prose("The boots are too small."), is_prose("Head of card payments"), is_prose("Example Ltd.")
    (True, False, False)
    """
    words = text.split()
    if not words:
        return False
    if phrases.FIRST_PERSON.search(text) or words[-1].endswith("?"):
        return True
    if is_in_title_case(text):
        return False
    is_ended = words[-1].endswith(_SENTENCE_ENDS) and words[-1] not in _COMPANY_FORMS
    if is_ended or len(words) > _MOST_WORDS_IN_A_TITLE:
        return True
    return words[0].islower() and not phrases.CONTACT.search(text)


def is_in_title_case(text: str) -> bool:
    """Tell whether the words are capitalised, apart from small ones, and not all in capitals."""
    words = [word for word in text.split() if word.rstrip(".,:!").isalpha()]
    main_words = [word for word in words if len(word) > _LONGEST_SMALL_WORD or word[0].isupper()]
    is_sentence = text.rstrip().endswith(_SENTENCE_ENDS) and len(main_words) < len(words)
    is_capitalised = bool(main_words) and all(word[0].isupper() for word in main_words)
    return is_capitalised and not is_sentence and not text.isupper()
