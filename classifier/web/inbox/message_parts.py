"""A message as the inbox shows it: its subject and its sender's words once each, and its quote apart."""

import re
from dataclasses import dataclass, field

from classifier.mail import evidence
from classifier.models import Submission
from classifier.services.inbox import mail_fields
from classifier.services.submissions import contents

# Room for a quote above the sender's words, and little enough to take apart for every row of a list.
READ_FOR_A_PREVIEW = 5_000
_REPLY_SUBJECT = re.compile(r"(?:re|aw|sv|antw) ?:", re.IGNORECASE)


@dataclass(frozen=True)
class Parts:
    """`others` are the remaining values by name. A message that is no mail has only those.

    `reply_to` is given where it is not the sender's own address.
    """

    is_mail: bool = False
    subject: str = ""
    sender: str = ""
    reply_to: str = ""
    words: str = ""
    quote: str = ""
    others: list[tuple[str, str]] = field(default_factory=list)


def take_apart(submission: Submission, *, most: int | None = None) -> Parts:
    """Take a message apart, reading only the first `most` characters of a mail's body if that is given."""
    if not _is_mail(submission):
        return Parts(others=submission.sent)
    others = {name: text for name, text in submission.sent if contents.name_key(name) != "subject"}
    text = next((others.pop(name) for name in submission.fields if _is_body(submission, name)), "")
    subject, _, below = submission.subject.partition("\n\n")  # The one text column may be called Subject.
    if "Subject" in submission.extras:
        text = text.removeprefix(subject).lstrip("\n")
    is_reply = submission.is_inherited or bool(_REPLY_SUBJECT.match(subject))
    words, quote = evidence.split_quote((text or below)[:most], is_reply=is_reply)
    sender = others.pop("From", submission.sender)
    if submission.attachments:
        others.pop("Attachments", None)
    rest = [(name, value) for name, value in others.items() if not _repeats_sender(name, value, sender)]
    return Parts(
        is_mail=True,
        subject=subject,
        sender=sender,
        reply_to="" if submission.sender in sender else submission.sender,
        words=evidence.as_written(words),
        quote=evidence.as_written(quote),
        others=rest,
    )


def preview(submission: Submission) -> Parts:
    """Give the subject and the beginning of the sender's own words, for a list."""
    if _is_mail(submission):
        return take_apart(submission, most=READ_FOR_A_PREVIEW)
    return Parts(words=evidence.split_quote(submission.summary[:READ_FOR_A_PREVIEW], is_reply=False)[0])


def _is_mail(submission: Submission) -> bool:
    """A mail that was taken before 0.3.0 may have no digest, but has one in its id."""
    return bool(submission.mail_digest) or (submission.external_id or "").startswith("mail-")


def _is_body(submission: Submission, name: str) -> bool:
    is_subject = contents.name_key(name) == "subject"
    return not is_subject and not _repeats_sender(
        name, submission.fields[name], submission.extras.get("From", "")
    )


def _repeats_sender(name: str, value: str, sender: str) -> bool:
    return contents.name_key(name) in mail_fields.SENDER_NAMES and value in sender
