"""The messages of an open conversation, in the order in which they are read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from classifier.models import Submission
from classifier.services.inbox.replies import mail_threads
from classifier.services.submissions.inbox_questions import InboxQuestions
from classifier.web.inbox import answers, message_parts

MOST_SHOWN = 50
_PREFIXES = re.compile(r"^(?:\w{1,4} ?: *)+")


class Shown(NamedTuple):
    """`other_subject` is a reply's subject, if it is more than the conversation's with a prefix."""

    submission: Submission
    parts: message_parts.Parts
    label: answers.Answer | None
    other_subject: str


class Transcript(NamedTuple):
    """`earlier` and `later` are the nearest messages that a long conversation's page leaves out."""

    messages: list[Shown]
    subject: str
    earlier: Submission | None
    later: Submission | None

    @property
    def has_mail(self) -> bool:
        """Whether any of the messages is a mail."""
        return any(each.parts.is_mail for each in self.messages)


def around(opened: Submission, messages: Sequence[Submission], asked: InboxQuestions) -> Transcript:
    """Read a conversation, or the part of a long one that ends with the opened message."""
    end = max(messages.index(opened) + 1, MOST_SHOWN)
    start = end - MOST_SHOWN
    rows = Submission.objects.filter(pk__in=[each.pk for each in messages[start:end]])
    in_order = mail_threads.first_mail_first(rows.defer("answer", "search_text", "read"))
    taken_apart = [(each, message_parts.take_apart(each)) for each in in_order]
    subject = next((parts.subject for _, parts in taken_apart if parts.subject), "")
    shown = [
        Shown(each, parts, answers.of_keys(each.label_keys, asked), _if_changed(parts.subject, subject))
        for each, parts in taken_apart
    ]
    return Transcript(
        shown,
        subject=subject,
        earlier=messages[start - 1] if start else None,
        later=messages[min(end + MOST_SHOWN, len(messages)) - 1] if end < len(messages) else None,
    )


def _if_changed(subject: str, first: str) -> str:
    return "" if _PREFIXES.sub("", subject) == _PREFIXES.sub("", first) else subject
