"""The message itself: a text without its markup, quoted thread, signature and notices.

To lose the sender's words is far worse than to keep a quote. So each cut needs evidence, and one that
could be wrong is marked as a guess. All the evidence is in the text: see `evidence.py`.

A stored version reads its inputs by these rules. To change them is to change its answers, so after a
release a change needs a new tokeniser number, and these rules are then kept as `old_rules` are.
"""

from collections.abc import Set
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from classifier.mail import links, markup, notices, phrases, recurring, signatures, threads
from classifier.mail.lines import Line, Part, join, kept, mark, read_lines, said
from classifier.mail.threads import Earlier

Kind = Literal["reply", "forward", "new", "unknown"]

MAY_NEED_CUTTING = f"[\n<]|{links.HINT}"  # a text that does not match has nothing to cut
_MOST_FORWARDS = 5
_MOST_WORDS_IN_A_COVER_NOTE = 40


@dataclass(frozen=True)
class Removal:
    """`text` is "" for markup, which is spread through the whole text. A guess may be the sender's words."""

    part: Part
    text: str
    is_guess: bool = False


@dataclass(frozen=True)
class Cut:
    message: str
    removals: tuple[Removal, ...] = ()

    @property
    def guesses(self) -> list[str]:
        """The texts that were cut on a guess."""
        return [removal.text for removal in self.removals if removal.is_guess]


def cut(text: str, learnt: Set[str] = frozenset()) -> Cut:
    r"""Find the message in a text. `learnt` has the digests of recurring lines.

    A text with nothing to cut comes back as it is.

    >>> found = cut("My card is lost.\n\nThanks,\nAnn\n\nBo <bo@example.org> wrote:\n> Your refund was sent.")
    >>> found.message, [removal.part for removal in found.removals]
    ('My card is lost.', ['signature', 'quoted thread'])
    """
    plain = markup.shown(text)
    removals = [Removal("markup", "")] if plain != text else []
    plain, addresses = links.without_long(plain)
    if addresses:
        removals.append(Removal("long address", "\n".join(addresses)))
    if "\n" not in plain:
        return Cut(plain, tuple(removals))
    lines = read_lines(plain)
    lines = _sort_lines(lines, kind_by_subject(join(kept(lines)[:1])), learnt, _MOST_FORWARDS)
    if not kept(lines) or not any(line.cut_as for line in lines):
        return Cut(plain, tuple(removals))
    message = join(line for line in lines if not line.cut_as).strip()
    return Cut(message, (*removals, *_removals(lines)))


def own_lines(text: str) -> list[str]:
    """List the written lines above any earlier mail, among which a sender's signature is."""
    lines = read_lines(links.without_long(markup.shown(text))[0])
    earlier = threads.find_earlier(lines, is_reply=kind_by_subject(join(kept(lines)[:1])) == "reply")
    return [line.text for line in kept(lines[: earlier.start] if earlier else lines)]


def kind_by_subject(subject: str) -> Kind:
    """Tell what a subject's first prefix, such as "Re:", says that its mail is."""
    prefix = phrases.SUBJECT_PREFIX.match(Line.read(subject).short)
    if prefix is None:
        return "unknown"
    return "reply" if prefix["reply"] else "forward"


def is_passed_on(lines: list[Line], earlier: Earlier, kind: Kind) -> bool:
    """Tell whether the earlier mail is part of the message. Outlook marks a forward as it does a reply."""
    if earlier.is_forwarded or kind == "forward" or (kind == "new" and not earlier.is_quoted):
        return True
    below = lines[earlier.body :]
    if earlier.is_quoted and not all(map(threads.is_quoted, kept(below))):
        return False
    above = [Line.read(line.text) for line in lines[: earlier.start]]
    _mark_own(above, frozenset())
    note = join(said(above), " ")
    if not note or (len(note.split()) <= _MOST_WORDS_IN_A_COVER_NOTE and phrases.POINTER.search(note)):
        return True
    return not earlier.is_quoted and _has_answers(below)


def _has_answers(earlier_mail: list[Line]) -> bool:
    """Whether someone has typed into it, after their initials: "[PM] It was stolen"."""
    return any(phrases.INITIALS.match(line.short) for line in earlier_mail)


def _sort_lines(lines: list[Line], kind: Kind, learnt: Set[str], forwards_left: int) -> list[Line]:
    """Mark what is to be cut from one mail, and then from the mail that it passes on."""
    earlier = threads.find_earlier(lines, is_reply=kind == "reply")
    if earlier is None:
        _mark_own(lines, learnt)
        return lines
    if not is_passed_on(lines, earlier, kind):
        mark_earlier(lines, earlier, kind)
        _mark_own(lines, learnt)
        return lines
    if not forwards_left or not earlier.is_introduced:
        return lines
    _mark_own(lines[: earlier.start], learnt)
    mark(lines[earlier.start : earlier.body], "mail headers")
    passed_on = lines[earlier.body :]
    if all(map(threads.is_quoted, kept(passed_on)[:1])):
        passed_on = threads.unquoted(passed_on)
    end = threads.mark_headers(passed_on)
    inner_kind = kind_by_subject(join(kept(passed_on[:end])))
    body = _sort_lines(passed_on[end:], inner_kind, learnt, forwards_left - 1)
    return lines[: earlier.body] + passed_on[:end] + body


def mark_earlier(lines: list[Line], earlier: Earlier, kind: Kind) -> None:
    """Cut an earlier mail. Where no ">" shows its extent, that is a guess unless the mail is a reply."""
    if earlier.is_quoted:
        threads.mark_quotations(lines, earlier)
    else:
        mark(lines[earlier.start :], "quoted thread", is_guess=kind != "reply" or earlier.may_be_prose)


def _mark_own(lines: list[Line], learnt: Set[str]) -> None:
    """Cut from what one person wrote. Each stretch between quotations may end in a signature."""
    notices.mark_banners(lines)
    follows_message = False
    for is_quote, group in groupby(lines, lambda line: line.cut_as == "quoted thread"):
        if not is_quote and kept(stretch := list(group)):
            signatures.mark_signature(stretch, follows_message=follows_message)
            follows_message = follows_message or bool(said(stretch))
    notices.mark_disclaimers(lines)
    if learnt:
        recurring.mark_recurring([line for line in lines if line.cut_as != "quoted thread"], learnt)


def _removals(lines: list[Line]) -> list[Removal]:
    written = (line for line in lines if not line.is_blank)
    groups = groupby(written, lambda line: (line.cut_as, line.is_guess))
    return [Removal(part, join(group), is_guess) for (part, is_guess), group in groups if part]
