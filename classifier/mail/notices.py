"""The commonest banners and disclaimers, which are known before any has been seen to recur."""

import re
from itertools import dropwhile

from classifier.mail import phrases
from classifier.mail.lines import Line, join, kept, mark, paragraphs, said

_LINES_AT_THE_TOP = 3  # a subject, and a banner or two
_LAST_PARAGRAPHS = 3
_WRAPPED_LENGTHS = range(55, 81)
_LONGEST_NOTICE = 3_000
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+")


def mark_banners(lines: list[Line]) -> None:
    """Cut a warning about outside mail. The message may follow it with no blank line."""
    written = kept(lines)
    for start, line in enumerate(written[:_LINES_AT_THE_TOP]):
        if not phrases.BANNER.match(line.short):
            continue
        for run in _unwrapped(written[start:]):
            sentences = _SENTENCE_BREAK.split(" ".join(join(run, " ").split()))
            if not all(map(_is_of_a_banner, sentences)):
                break
            mark(run, "disclaimer")


def mark_disclaimers(lines: list[Line]) -> None:
    """Cut a legal notice from below the signature. In a mail with no signature, that is a guess."""
    signed = list(dropwhile(_is_not_of_a_signature, lines))
    is_signed = bool(signed)
    opening = said(lines)[:1]
    for paragraph in list(paragraphs(signed or lines))[-_LAST_PARAGRAPHS:]:
        notice = list(dropwhile(_is_not_an_opening, paragraph)) if is_disclaimer(paragraph) else []
        if is_disclaimer(notice) and notice[:1] != opening and not phrases.FIRST_PERSON.search(join(notice)):
            mark(notice, "disclaimer", is_guess=not is_signed)


def is_disclaimer(paragraph: list[Line]) -> bool:
    """Tell whether a paragraph speaks of the mail itself, to a reader who may be the wrong one."""
    text = " ".join(join(paragraph, " ")[-_LONGEST_NOTICE:].split())
    return bool(phrases.THIS_MAIL.search(text) and phrases.UNKNOWN_READER.search(text))


def _is_not_of_a_signature(line: Line) -> bool:
    return line.cut_as != "signature"


def _is_not_an_opening(line: Line) -> bool:
    first_sentence = _SENTENCE_BREAK.split(line.text, maxsplit=1)[0]
    return not phrases.THIS_MAIL.search(first_sentence)


def _is_of_a_banner(sentence: str) -> bool:
    is_known = phrases.BANNER.match(sentence) or phrases.BANNER_ADVICE.match(sentence)
    return bool(is_known) and not phrases.FIRST_PERSON.search(sentence)


def _unwrapped(lines: list[Line]) -> list[list[Line]]:
    """Group each line with those that go on with its sentence."""
    runs = [[lines[0]]]
    for line in lines[1:]:
        above = runs[-1][-1].short
        if line.short[:1].islower() and len(above) in _WRAPPED_LENGTHS and not above.endswith("."):
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs
