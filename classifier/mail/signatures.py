"""Finding a signature by its shape: a name and lines that are no sentences, below the message."""

import re
from dataclasses import dataclass
from typing import Literal

from classifier.mail import notices, phrases
from classifier.mail.lines import Line, is_in_title_case, is_prose, join, kept, mark, paragraphs, said

_LONGEST_SIGNATURE = 30  # written lines
_MOST_WORDS_IN_A_NAME = 5
_MOST_WORDS_IN_A_CLOSING = 4
_FEWEST_WORDS_IN_A_NOTICE = 12
_FEWEST_WORDS_ABOVE_A_NOTICE = 4
_MARKS = ("--", "__")
_NAME_JOINERS = {"de", "del", "la", "le", "du", "van", "von", "der", "y"}
_NAME_END = re.compile(r" ?[|,(·–—]| - ")
_NAME_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|['’.-])*")
_BULLET = re.compile(r"[-*•] |\d{1,2}[.)] ")


@dataclass(frozen=True)
class _Signature:
    """`opening` is a closing or a "--". `card` is the name, and the titles and contacts below it.

    `evidence` is a known opening, one that only looks like it, or no more than a way to reach someone.
    """

    opening: list[Line]
    card: list[Line]
    evidence: Literal["opening", "look", "contact"]


def mark_signature(lines: list[Line], *, follows_message: bool = False) -> None:
    """Cut a signature, and the notice below it. The first thing that is said never begins one."""
    mark([line for line in kept(lines) if phrases.SENT_FROM.fullmatch(line.short)], "signature")
    candidates = kept(lines) if follows_message else said(lines)[1:]
    last = {id(line) for line in candidates[-_LONGEST_SIGNATURE:]}
    for index, line in enumerate(lines):
        if id(line) in last and not line.cut_as and (found := _signature_at(lines, index)):
            _mark(found, lines[:index], lines[index:])


def _signature_at(lines: list[Line], index: int) -> _Signature | None:
    line = lines[index]
    if line.short in _MARKS:
        return _below_a_mark(line, lines[index + 1 :])
    if closing := phrases.CLOSING.fullmatch(line.short):
        return _below_a_closing(line, closing[1], lines[index + 1 :])
    if not _is_name(line.short) or " " not in line.short:
        return None
    above = kept(lines[:index])[-1:]
    card = _card(lines[index:])
    if len(card) < 2 or join(above).rstrip().endswith(":"):
        return None
    if above and _looks_like_a_closing(above[0].short):
        stands_apart = index > 2 and lines[index - 2].is_blank and _has_message(lines[: index - 2])
        return _Signature(above if stands_apart else [], card, "look")
    if index and lines[index - 1].is_blank and phrases.CONTACT.search(join(card)):
        return _Signature([], card, "contact")
    return None


def _looks_like_a_closing(text: str) -> bool:
    is_short = len(text.split()) <= _MOST_WORDS_IN_A_CLOSING
    return is_short and text.endswith(",") and not phrases.FIRST_PERSON.search(text)


def _has_message(lines: list[Line]) -> bool:
    """Whether more is said than a subject would."""
    written = said(lines)
    return len(written) > 1 or any(is_prose(line.text) or line is not lines[0] for line in written)


def _below_a_mark(line: Line, below: list[Line]) -> _Signature | None:
    """People type "--" as a divider too, and type their message into the box for the signature."""
    card = _card(below)
    is_all = len(card) == len(kept(below))
    if not card:
        return _Signature([line], [], "opening") if is_all else None
    first = card[0].short
    is_person = _is_name(first) or phrases.CLOSING.fullmatch(first) or phrases.CONTACT.search(first)
    if is_person and len(card) > 1:
        return _Signature([line], card, "opening")
    return _Signature([line], card, "look") if is_person and is_all else None


def _below_a_closing(line: Line, name: str | None, below: list[Line]) -> _Signature | None:
    """A word such as "Thanks" ends a mail only where a name, or nothing, comes next."""
    card = _card(below)
    rest = kept(below)
    if name:
        is_end = _is_name(name) and (not rest or (card and (" " in name or _is_plainly_a_detail(card[0]))))
    elif len(rest) == 1 and rest[0].short.isalpha():
        return _Signature([line, *rest], [], "opening")
    else:
        is_end = not rest or (card and (_is_name(card[0].short) or is_in_title_case(card[0].short)))
    return _Signature([line], card, "opening") if is_end else None


def _card(lines: list[Line]) -> list[Line]:
    """The lines up to the first sentence. After a blank line, only those that are plainly no message."""
    card: list[Line] = []
    is_after_gap = False
    for line in lines:
        if line.is_blank or line.cut_as:
            is_after_gap = bool(card)
            continue
        is_detail = line.short and not (is_prose(line.short) or _is_list_item_or_afterthought(line))
        if not is_detail or (is_after_gap and not _is_plainly_a_detail(line)):
            break
        card.append(line)
        is_after_gap = False
    return card


def _mark(signature: _Signature, above: list[Line], rest: list[Line]) -> None:
    is_opened = signature.evidence == "opening"
    mark(signature.opening, "signature", is_guess=not is_opened)
    for line in signature.card:
        mark([line], "signature", is_guess=not (is_opened and _is_plainly_a_detail(line)))
    # A mail program adds a name with a title or a number, and people seldom type below that.
    is_automatic = len(signature.card) > 1 and signature.evidence != "contact"
    if not is_automatic or not _has_message(above) or phrases.POINTER.search(join(kept(above), " ")):
        return
    if len(join(said(above)).split()) < _FEWEST_WORDS_ABOVE_A_NOTICE:  # "Please help": the rest may say how.
        return
    for paragraph in list(paragraphs(rest)):
        if _is_notice(paragraph):
            mark(paragraph, "disclaimer", is_guess=not notices.is_disclaimer(paragraph))
        elif all(map(_is_plainly_a_detail, paragraph)):
            mark(paragraph, "signature", is_guess=True)
        else:
            return


def _is_notice(paragraph: list[Line]) -> bool:
    text = join(paragraph, " ")
    is_personal = "?" in text or phrases.FIRST_PERSON.search(text)
    if is_personal or any(map(_is_list_item_or_afterthought, paragraph)):
        return False
    return len(text.split()) >= _FEWEST_WORDS_IN_A_NOTICE


def _is_list_item_or_afterthought(line: Line) -> bool:
    return bool(_BULLET.match(line.short) or phrases.AFTERTHOUGHT.match(line.text.lstrip()))


def _is_plainly_a_detail(line: Line) -> bool:
    text = line.short
    is_known = is_in_title_case(text) or phrases.CONTACT.search(text) or phrases.CLOSING.fullmatch(text)
    return bool(is_known or phrases.DIVIDER.fullmatch(text)) and not is_prose(text)


def _is_name(text: str) -> bool:
    """Capitalised words, which a title may follow: "Ann de Vries | Accounts"."""
    words = _NAME_END.split(text.strip("-*_ "), maxsplit=1)[0].split()
    return (
        0 < len(words) <= _MOST_WORDS_IN_A_NAME
        and all(word[0].isupper() or word in _NAME_JOINERS for word in words)
        and all(_NAME_WORD.fullmatch(word) for word in words)
        and not is_prose(text)
    )
