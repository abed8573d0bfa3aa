"""Finding the earlier mails in a text: those that it quotes, and one that it forwards."""

from dataclasses import dataclass
from itertools import pairwise

from classifier.mail.old_rules import phrases
from classifier.mail.old_rules.lines import Line, mark

_MOST_HEADER_LINES = 12
_FEWEST_HEADERS = 3


@dataclass(frozen=True)
class Earlier:
    """An earlier mail that runs to the end of the text. Its introduction is `lines[start:body]`."""

    start: int
    body: int
    is_marked_forward: bool


def find_earlier(lines: list[Line]) -> Earlier | None:
    """Find the first earlier mail that is not just a quotation marked with ">"."""
    for index, line in enumerate(lines):
        if not line.short:
            continue
        if phrases.FORWARD_MARK.fullmatch(line.short.removeprefix("> ")):
            return Earlier(index, index + 1, is_marked_forward=True)
        if phrases.ORIGINAL_MARK.fullmatch(line.short):
            return Earlier(index, index + 1, is_marked_forward=False)
        if _starts_headers(lines, index):
            return Earlier(index, index, is_marked_forward=False)
        body = _attribution_end(lines, index)
        if body and not _is_quoted(_next_written(lines, body)):
            return Earlier(index, body, is_marked_forward=False)
    return None


def mark_quotations(lines: list[Line]) -> None:
    """Cut the lines marked with ">", and the lines that introduce them. Replies between them stay."""
    for index, line in enumerate(lines):
        if _is_quoted(line):
            mark([line], "quoted thread")
        elif line.short and not line.cut_as:
            end = _attribution_end(lines, index)
            if not end and phrases.BARE_ATTRIBUTION.fullmatch(line.short):
                end = index + 1
            if end and _is_quoted(_next_written(lines, end)):
                mark(lines[index:end], "quoted thread")
    _mark_tight_quotations(lines)


def unquoted(lines: list[Line]) -> list[Line]:
    """Take one ">" off each line, if the first written line has one, as Apple Mail's forwards do."""
    if not _is_quoted(_next_written(lines, 0)):
        return lines
    return [Line.read(line.text.lstrip().removeprefix(">").removeprefix(" ")) for line in lines]


def mark_headers(lines: list[Line]) -> None:
    """Cut the headers at the top of a forwarded mail, but for its subject's words."""
    has_begun = False
    for line in lines[:_MOST_HEADER_LINES]:
        if subject := phrases.SUBJECT_HEADER.fullmatch(line.short):
            line.text = subject[1]
        elif _is_header(line):
            mark([line], "mail headers")
        elif has_begun or not line.is_blank:
            return
        has_begun = has_begun or not line.is_blank


def _mark_tight_quotations(lines: list[Line]) -> None:
    """A line such as ">100 pounds" is a quotation only beside another."""
    for above, below in pairwise(lines):
        if above.text.startswith(">") and below.text.startswith(">"):
            mark([above, below], "quoted thread")


def _is_quoted(line: Line | None) -> bool:
    if line is None:
        return False
    text = line.text.lstrip()
    return text.startswith(">") and not text[1:2].isdigit()


def _next_written(lines: list[Line], start: int) -> Line | None:
    rest = (lines[index] for index in range(start, len(lines)))
    return next((line for line in rest if not line.is_blank), None)


def _attribution_end(lines: list[Line], start: int) -> int | None:
    """Where "On 3 May 2024, Ann wrote:" ends, if it starts here. It may be wrapped onto a second line."""
    if _is_quoted(lines[start]):
        return None
    if _is_attribution(lines[start].short):
        return start + 1
    following = lines[start + 1].short if start + 1 < len(lines) else ""
    if following and not _is_attribution(following) and _is_attribution(f"{lines[start].short} {following}"):
        return start + 2
    return None


def _is_attribution(text: str) -> bool:
    return text.endswith(":") and bool(
        phrases.DATE_OR_ADDRESS.search(text) and phrases.ATTRIBUTION.fullmatch(text)
    )


def _starts_headers(lines: list[Line], start: int) -> bool:
    """A transfer can be described by "From:", "To:" and "Date:" too, but it has no subject."""
    if not phrases.FROM_HEADER.fullmatch(lines[start].short):
        return False
    nearby = lines[start : start + _MOST_HEADER_LINES]
    has_subject = any(phrases.SUBJECT_HEADER.fullmatch(line.short) for line in nearby)
    return has_subject and sum(1 for line in nearby if _is_header(line)) >= _FEWEST_HEADERS


def _is_header(line: Line) -> bool:
    patterns = (phrases.FROM_HEADER, phrases.SUBJECT_HEADER, phrases.OTHER_HEADER)
    return any(pattern.fullmatch(line.short) for pattern in patterns)
