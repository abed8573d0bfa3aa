"""The message itself: a text without its markup, quoted thread, signature and disclaimer."""

from itertools import groupby

from classifier.mail import markup
from classifier.mail.cutting import Cut, Removal
from classifier.mail.old_rules import phrases, signatures, threads
from classifier.mail.old_rules.lines import Line, join, kept, mark

_MOST_FORWARDS = 5
_MOST_WORDS_IN_A_COVER_NOTE = 40


def cut(text: str) -> Cut:
    r"""Find the message in a text. One with nothing to cut comes back as it is.

    >>> found = cut("My card is lost.\n\nThanks,\nAnn\n\n> Your refund was sent.")
    >>> found.message, [removal.part for removal in found.removals]
    ('My card is lost.', ['signature', 'quoted thread'])
    """
    removals = []
    if markup.is_html(text) and (plain := markup.to_text(text)) != text:
        text = plain
        removals.append(Removal("markup", ""))
    if "\n" not in text:
        return Cut(text, tuple(removals))
    lines = _sort_lines([Line.read(line) for line in text.splitlines()], _MOST_FORWARDS)
    if not kept(lines) or not any(line.cut_as for line in lines):
        return Cut(text, tuple(removals))
    message = join(line for line in lines if not line.cut_as).strip()
    return Cut(message, (*removals, *_removals(lines)))


def _sort_lines(lines: list[Line], forwards_left: int) -> list[Line]:
    """Mark what is to be cut from one mail, and then from the mail that it forwards."""
    earlier = threads.find_earlier(lines)
    own = lines[: earlier.start] if earlier else lines
    threads.mark_quotations(own)
    signatures.mark_disclaimers(own)
    signatures.mark_signature(own)
    if earlier is None:
        return lines
    if not forwards_left or not (earlier.is_marked_forward or _passes_on(own)):
        mark(lines[earlier.start :], "quoted thread")
        return lines
    mark(lines[earlier.start : earlier.body], "mail headers")
    forwarded = threads.unquoted(lines[earlier.body :])
    threads.mark_headers(forwarded)
    body_start = _after_headers(forwarded)
    body = _sort_lines(forwarded[body_start:], forwards_left - 1)
    return lines[: earlier.body] + forwarded[:body_start] + body


def _after_headers(lines: list[Line]) -> int:
    headers = [index for index, line in enumerate(lines) if line.cut_as]
    return headers[-1] + 1 if headers else 0


def _passes_on(own: list[Line]) -> bool:
    """Outlook marks a forward as it does a reply, so only the subject or the note above it can tell."""
    written = kept(own)
    if not written or phrases.FORWARD_SUBJECT.match(written[0].short):
        return True
    note = join(written, " ")
    return len(note.split()) <= _MOST_WORDS_IN_A_COVER_NOTE and bool(phrases.COVER_NOTE.search(note))


def _removals(lines: list[Line]) -> list[Removal]:
    written = (line for line in lines if not line.is_blank)
    return [Removal(part, join(group)) for part, group in groupby(written, lambda line: line.cut_as) if part]
