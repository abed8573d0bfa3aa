"""Writing what a mail's headers prove into its text.

The text is stored, becomes an example, is exported and is classified again, all without its headers. So
where it would be misread alone, it gets the marks that another mail program would have given it.
`as_written` takes them off again, for whoever is shown or sent the message.
"""

import re

from classifier.mail import cutting, threads
from classifier.mail.contents import Mail
from classifier.mail.cutting import Kind
from classifier.mail.lines import Line, join, kept, read_lines

# No mail program writes these, so each can be told from the sender's own lines.
_FORWARD_MARK = "---------- Marked as forwarded ----------"
_ATTRIBUTION = "Earlier Mail wrote:"
_ATTRIBUTION_OF_ALL_BELOW = "Quoted Mail wrote:"
_MARK = re.compile(f"^({_FORWARD_MARK}|{_ATTRIBUTION}|{_ATTRIBUTION_OF_ALL_BELOW})(?:\n|\\Z)", re.MULTILINE)
_QUOTE_SIGN = re.compile("^> ?", re.MULTILINE)
_DOMAIN = re.compile(r"@([\w.-]*\w)")
_ANY_PREFIX = re.compile(r"[^\W\d]{1,12} ?[:：]")


def kind_of(mail: Mail) -> Kind:
    """Tell a reply from a forward and a new mail. A forward has `In-Reply-To` too, so the subject leads."""
    by_subject = cutting.kind_by_subject(mail.subject)
    if by_subject != "unknown" or _ANY_PREFIX.match(mail.subject):
        return by_subject
    return "reply" if mail.in_reply_to or mail.references else "new"


def text_to_store(mail: Mail, *, with_subject: bool) -> str:
    """Give the mail's body, below its subject if that is wanted, so that it is cut as its headers say."""
    text = mail.text if with_subject else mail.body
    lines = read_lines(text)
    kind = kind_of(mail)
    apparent = cutting.kind_by_subject(join(kept(lines)[:1]))
    earlier = threads.find_earlier(lines, is_reply="reply" in (kind, apparent))
    if earlier is None:
        return text
    introduction = join(lines[earlier.start : earlier.body + 1])
    if _is_the_customers(mail, introduction) or _is_a_third_partys(mail, introduction):
        kind = "forward"
    if kind in (apparent, "unknown"):
        return text
    above, below = lines[: earlier.start], lines[earlier.start :]
    without_subject = [Line.read(""), *lines[1:]] if with_subject and mail.subject else lines
    if cutting.is_passed_on(without_subject, earlier, kind):
        if not earlier.is_introduced or cutting.is_passed_on(lines, earlier, apparent):
            return text
        return join([*above, Line.read(_FORWARD_MARK), *below])
    if kind != "reply" or earlier.may_be_prose:
        return text
    if not earlier.is_quoted:
        quoted = (Line.read(f"> {line.text}" if line.text else ">") for line in below)
        return join([*above, Line.read(_ATTRIBUTION_OF_ALL_BELOW), *quoted])
    if threads.find_earlier(lines, is_reply=False) == earlier:
        return text
    return join([*above, Line.read(_ATTRIBUTION), *below])


def as_written(stored: str) -> str:
    """Take off the marks that `text_to_store` gave a text."""
    mark = _MARK.search(stored)
    if mark is None:
        return stored
    above, below = stored[: mark.start()], stored[mark.end() :]
    return above + (_QUOTE_SIGN.sub("", below) if mark[1] == _ATTRIBUTION_OF_ALL_BELOW else below)


def _is_the_customers(mail: Mail, introduction: str) -> bool:
    """Whether a form's mail introduces the customer's words as a reply would a quote."""
    is_sent_for_them = mail.reply_to not in ("", mail.sender_address)
    return is_sent_for_them and not (mail.in_reply_to or mail.references) and mail.reply_to in introduction


def _is_a_third_partys(mail: Mail, introduction: str) -> bool:
    """Whether the earlier mail is from neither side. With no "Re:", that is a forward under a new subject."""
    if "to" not in mail.headers or cutting.kind_by_subject(mail.subject) == "reply":
        return False
    sides = " ".join([mail.sender_address, mail.headers["to"], *mail.cc])
    writers = set(_DOMAIN.findall(introduction.casefold()))
    return bool(writers) and writers.isdisjoint(_DOMAIN.findall(sides.casefold()))


def split_quote(body: str, *, is_reply: bool) -> tuple[str, str]:
    r"""Part a body into what its sender wrote, signature and all, and the quote that a page may fold.

    Nothing is folded on a guess, and a forwarded mail is not a quote.

    >>> split_quote("Still lost.\n\nBo <bo@example.org> wrote:\nIt was sent.", is_reply=True)
    ('Still lost.', 'Bo <bo@example.org> wrote:\nIt was sent.')
    """
    lines = read_lines(body)
    kind: Kind = "reply" if is_reply else "unknown"
    earlier = threads.find_earlier(lines, is_reply=is_reply)
    if earlier is None or cutting.is_passed_on(lines, earlier, kind):
        return body, ""
    cutting.mark_earlier(lines, earlier, kind)
    if any(line.is_guess for line in lines):
        return body, ""
    own = join(line for line in lines if not line.cut_as)
    return own.strip(), join(line for line in lines if line.cut_as).strip()
