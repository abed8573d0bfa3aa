"""Finding the earlier mail in a text, by the way in which a mail program introduces it."""

import re
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from classifier.mail import phrases
from classifier.mail.lines import Line, is_in_title_case, mark

_MOST_HEADER_LINES = 16
_FEWEST_HEADERS = 3
_USUAL_HEADERS = 4  # who, when, to whom and about what
_FEWEST_SIGNS = 2
_MOST_WORDS_IN_A_DATE = 10
_QUOTATION_MARKS = ('"', "“", "„", "«", "‘", "'")
# What a person writes and a program does not: "your colleague", or the end of a sentence.
_PERSONAL = re.compile(r"(?:^| )(?:I|my|[Yy]our?) [a-z]|[a-z]{4}[.!?] [A-Z]")


@dataclass(frozen=True)
class Earlier:
    """An earlier mail, whose introduction is `lines[start:body]`.

    One that `is_quoted` has ">" before each line, and any other runs to the end of the text.
    `is_introduced` is false for bare ">" lines. `may_be_prose` says that a person could have written the
    introduction.
    """

    start: int
    body: int
    is_quoted: bool = False
    is_forwarded: bool = False
    is_introduced: bool = True
    may_be_prose: bool = False


def find_earlier(lines: list[Line], *, is_reply: bool) -> Earlier | None:
    """Find the first earlier mail. In a known reply, less will do as an introduction."""
    bare = None
    above = None
    for index, line in enumerate(lines):
        if line.is_blank:
            continue
        if not is_quoted(line):
            if found := _introduced_at(lines, index, is_reply):
                return found
        elif above is None or not is_quoted(above):
            inside = unquoted(lines[index : index + _MOST_HEADER_LINES])
            if found := _introduced_at(inside, 0, is_reply=True) or _wrapped_at_the_top(inside):
                return replace(found, start=index, body=index + found.body, is_quoted=True)
            if is_reply and not bare and not _presents(above):
                bare = Earlier(index, index, is_quoted=True, is_introduced=False)
        above = line
    return bare


def mark_quotations(lines: list[Line], earlier: Earlier) -> None:
    """Cut a quoted mail. Answers between its lines stay, and so does a quotation that they present."""
    mark(lines[earlier.start : earlier.body], "quoted thread")
    above = None
    written = (line for line in lines[earlier.body :] if not line.is_blank)
    for are_quoted, group in groupby(written, is_quoted):
        block = list(group)
        if not are_quoted:
            above = block[-1]
        elif above and _is_attribution(above.short, signs_needed=1):
            mark([above, *block], "quoted thread")
        elif not _presents(above):
            mark(block, "quoted thread")


def is_quoted(line: Line) -> bool:
    """Tell a quoted line from ">100 pounds", and from the ">From" that a mailbox file makes of "From"."""
    text = line.text.lstrip()
    return text.startswith(">") and not text[1:2].isdigit() and not text.startswith(">From ")


def unquoted(lines: list[Line]) -> list[Line]:
    """Take one ">" off each line."""
    return [Line.read(line.text.lstrip().removeprefix(">").removeprefix(" ")) for line in lines]


def mark_headers(lines: list[Line]) -> int:
    """Cut the headers at the top of a forwarded mail, but for its subject's words. Gives where they end."""
    end = 0
    has_subject = False
    for index, name, value in _fields(lines, 0):
        if has_subject and lines[index - 1].is_blank:
            break
        if phrases.SUBJECT.fullmatch(name):
            lines[index] = Line.read(value)
            has_subject = True
        elif _says_who_or_when(value) and not phrases.AFTERTHOUGHT.match(lines[index].short):
            mark([lines[index]], "mail headers")
        else:
            continue
        end = index + 1
    return end


def _says_who_or_when(value: str) -> bool:
    if phrases.ADDRESS.search(value) or ("@" in value and " " not in value):
        return not phrases.FIRST_PERSON.search(value)
    is_brief = len(value.split()) <= _MOST_WORDS_IN_A_DATE
    return is_brief and bool(phrases.DATE.search(value) or is_in_title_case(value))


def _presents(line: Line | None) -> bool:
    """Whether the sender presents what follows, as in "The app shows this:"."""
    return line is not None and line.text.rstrip().endswith(":")


def _introduced_at(lines: list[Line], index: int, is_reply: bool) -> Earlier | None:
    text = lines[index].short
    if not (":" in text or "：" in text or text.endswith("--")):
        return None
    if phrases.FORWARD_MARK.fullmatch(text):
        return Earlier(index, index + 1, is_forwarded=True)
    if is_reply and "origin" in text.lower() and phrases.DIVIDER.fullmatch(text):  # "--Original Message--"
        has_address = any(phrases.ADDRESS.search(line.short) for line in lines[index + 1 : index + 2])
        has_headers = has_address or bool(_fields(lines, index + 1))
        return Earlier(index, index + 1, may_be_prose=not has_headers)
    return _header_block(lines, index, is_reply) or _attribution(lines, index, is_reply)


def _header_block(lines: list[Line], index: int, is_reply: bool) -> Earlier | None:
    """Outlook's lines From, Sent, To and Subject. In a reply they may be in any language."""
    first = phrases.FIELD.fullmatch(lines[index].short)
    if first is None:
        return None
    is_from = bool(phrases.FROM.fullmatch(first["name"]))
    if is_reply and not is_from and _is_moment(first["value"]):  # GMX puts the date first.
        is_from = any(phrases.FROM.fullmatch(name) for _, name, _ in _fields(lines, index)[1:2])
    if not is_from and not (is_reply and phrases.ADDRESS.search(first["value"])):
        return None
    fields = _fields(lines, index)
    start = _divider_above(lines, index)
    if is_from and any(phrases.SUBJECT.fullmatch(name) for _, name, _ in fields):
        fewest = _FEWEST_HEADERS if is_reply or start < index else _USUAL_HEADERS
        is_block = len(fields) >= fewest and any(phrases.DATE.search(value) for _, _, value in fields)
    else:
        has_moment = any(_is_moment(value) for _, _, value in fields)
        is_block = is_reply and len(fields) >= _USUAL_HEADERS and has_moment and "@" in first["value"]
    return Earlier(start, index) if is_block else None


def _fields(lines: list[Line], start: int) -> list[tuple[int, str, str]]:
    """The place, name and value of each "Name: value" line from here on. A list of addresses may wrap."""
    fields = []
    for index, line in enumerate(lines[start : start + _MOST_HEADER_LINES], start):
        if field := phrases.FIELD.fullmatch(line.short):
            fields.append((index, field["name"], field["value"]))
        elif fields and phrases.ADDRESS.search(line.text) and not lines[index - 1].is_blank:
            fields.append((index, "", line.text))
        elif not line.is_blank:
            break
    return fields


def _divider_above(lines: list[Line], index: int) -> int:
    """Where a block begins, with any rule or "-----Original Message-----" above it."""
    above = (lines[place] for place in range(index - 1, -1, -1))
    place = index - 1 - sum(1 for _ in takewhile(lambda line: line.is_blank, above))
    return place if place >= 0 and phrases.DIVIDER.fullmatch(lines[place].short) else index


def _attribution(lines: list[Line], index: int, is_reply: bool) -> Earlier | None:
    """A line such as "On 3 May 2024 at 10:02, Ann <ann@example.org> wrote:", which may be wrapped."""
    text = lines[index].short
    if not text.endswith((":", "：", "--")):
        return None
    start = index
    if index and _continues(lines[index - 1], text):
        start = index - 1
        text = f"{lines[start].short} {text}"
    rest = (lines[place] for place in range(index + 1, len(lines)))
    below = next((line for line in rest if not line.is_blank), None)
    if below is None:
        return None
    if is_quoted(below):
        is_named = is_in_title_case(phrases.WROTE.sub("", text).rstrip(": "))
        if _is_attribution(text, signs_needed=1 if is_reply or is_named else _FEWEST_SIGNS):
            return Earlier(start, index + 1, is_quoted=True)
    elif _is_attribution(text, _FEWEST_SIGNS) and not below.short.startswith(_QUOTATION_MARKS):
        return Earlier(start, index + 1, may_be_prose=not phrases.ADDRESS.search(text))
    return None


def _continues(above: Line, text: str) -> bool:
    """Whether the text is only the end of an attribution, whose date is in the line above."""
    is_whole = _is_moment(text) or (text.find("<") > 0 and phrases.WROTE.search(text))
    if is_whole or is_quoted(above) or above.short.endswith("."):
        return False
    return _is_moment(above.short) and bool(phrases.ADDRESS.search(f"{above.short} {text}"))


def _wrapped_at_the_top(inside: list[Line]) -> Earlier | None:
    """An introduction that ends a little way into a quotation, as one below a divider does."""
    written = [place for place, line in enumerate(inside) if not line.is_blank]
    found = _introduced_at(inside, written[1], is_reply=True) if len(written) > 1 else None
    return found if found and found.start == written[0] else None


def _is_attribution(text: str, signs_needed: int) -> bool:
    """The signs are a word for "wrote", an address in brackets, and a date with a time."""
    signs = [phrases.WROTE.search(text), phrases.ADDRESS.search(text), _is_moment(text)]
    is_complete = text.endswith((":", "：", "--")) and len(list(filter(None, signs))) >= signs_needed
    return is_complete and not _PERSONAL.search(text)


def _is_moment(text: str) -> bool:
    return bool(phrases.DATE.search(text) and phrases.TIME.search(text))
