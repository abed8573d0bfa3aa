"""Finding the signature and the disclaimer in what one person wrote."""

import re
from itertools import takewhile

from classifier.mail.old_rules import phrases
from classifier.mail.old_rules.lines import Line, join, kept, mark, paragraphs

_LONGEST_SIGNATURE = 30  # written lines
_LONGEST_UNMARKED_SIGNATURE = 8
_MOST_WORDS_IN_A_NAME = 4
_MOST_WORDS_IN_A_TITLE = 8
_FEWEST_LEGAL_PHRASES = 2
_NAME_JOINERS = {"de", "del", "la", "le", "du", "van", "von", "der", "y"}
_NAME_END = re.compile(r" ?[|,(·–—]| - ")
_NAME_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|['’.-])*")
_BULLET = re.compile(r"[-*•] |\d{1,2}[.)] ")


def mark_disclaimers(lines: list[Line]) -> None:
    """Cut the legal notices and footers that mail systems add."""
    for paragraph in paragraphs(lines):
        if _is_disclaimer(join(paragraph, " ")):
            mark(paragraph[_disclaimer_start(paragraph) :], "disclaimer")
    mark([line for line in lines if phrases.FOOTER.match(line.short)], "disclaimer")


def mark_signature(lines: list[Line]) -> None:
    """Cut from the sign-off to the end, but for afterthoughts such as a postscript."""
    mark([line for line in lines if _is_added_by_program(line)], "signature")
    start = _signature_start(lines)
    if start is None:
        return
    position = next(index for index, line in enumerate(lines) if line is start)
    for paragraph in list(paragraphs(lines[position:])):
        mark(takewhile(lambda line: not _is_afterthought(line), paragraph), "signature")


def _is_afterthought(line: Line) -> bool:
    return bool(phrases.POSTSCRIPT.match(line.text) or phrases.FIRST_PERSON.search(line.text))


def _is_disclaimer(text: str) -> bool:
    if not phrases.THIS_MAIL.search(text):
        return False
    legal_phrases = {phrase.lower() for phrase in phrases.LEGAL_PHRASE.findall(text)}
    return len(legal_phrases) >= _FEWEST_LEGAL_PHRASES


def _disclaimer_start(paragraph: list[Line]) -> int:
    """A disclaimer may follow the message with no blank line. A customer's own lines say "I" or "my"."""
    legal = (index for index, line in enumerate(paragraph) if _has_legal_words(line))
    start = next(legal, 0)
    own = [index for index, line in enumerate(paragraph) if phrases.FIRST_PERSON.search(line.text)]
    return max(start, own[-1] + 1) if own else start


def _has_legal_words(line: Line) -> bool:
    return bool(phrases.THIS_MAIL.search(line.text) or phrases.LEGAL_PHRASE.search(line.text))


def _is_added_by_program(line: Line) -> bool:
    return bool(phrases.SENT_FROM.fullmatch(line.short) or phrases.RULE.fullmatch(line.short))


def _signature_start(lines: list[Line]) -> Line | None:
    """The earliest line that begins a signature. The first written line never does."""
    last_lines = kept(lines)[1:][-_LONGEST_SIGNATURE:]
    for index, line in enumerate(last_lines):
        following = last_lines[index + 1 :]
        if _is_signature_mark(line, following) or _is_sign_off(line, following):
            return line
    return _unmarked_signature_start(list(paragraphs(lines)))


def _is_signature_mark(line: Line, following: list[Line]) -> bool:
    is_list = bool(following) and _BULLET.match(following[0].short)
    return bool(phrases.SIGNATURE_MARK.fullmatch(line.short)) and not is_list


def _is_sign_off(line: Line, following: list[Line]) -> bool:
    """A word such as "Thanks" ends a mail only where a name, or nothing, comes next."""
    closing = phrases.CLOSING.fullmatch(line.short)
    if closing is None:
        return False
    if closing[1]:
        return _is_name(closing[1])
    if not following:
        return True
    below = following[0].short
    is_one_word = len(below.split()) == 1
    return is_one_word or _is_name(below) or bool(phrases.CLOSING.fullmatch(below))


def _unmarked_signature_start(all_paragraphs: list[list[Line]]) -> Line | None:
    """A last paragraph that has a full name, then only titles and ways to reach the person."""
    if len(all_paragraphs) < 2 or all_paragraphs[-2][-1].text.rstrip().endswith(":"):
        return None
    name, *details = all_paragraphs[-1]
    is_full_name = " " in name.short and _is_name(name.short)
    if is_full_name and 0 < len(details) < _LONGEST_UNMARKED_SIGNATURE and all(map(_is_detail, details)):
        return name
    return None


def _is_name(text: str) -> bool:
    """Capitalised words, which a title may follow: "Ann de Vries | Accounts"."""
    words = _NAME_END.split(text.strip("-*_ "), maxsplit=1)[0].split()
    return (
        0 < len(words) <= _MOST_WORDS_IN_A_NAME
        and all(_NAME_WORD.fullmatch(word) for word in words)
        and all(word[0].isupper() or word in _NAME_JOINERS for word in words)
        and not phrases.FIRST_PERSON.search(text)
        and not text.endswith("?")
    )


def _is_detail(line: Line) -> bool:
    if not line.short or _BULLET.match(line.short) or phrases.FIRST_PERSON.search(line.short):
        return False
    is_title = len(line.short.split()) <= _MOST_WORDS_IN_A_TITLE and not line.short.endswith(("?", "!"))
    return is_title or bool(phrases.CONTACT.search(line.short))
