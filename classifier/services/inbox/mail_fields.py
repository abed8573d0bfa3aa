"""Sharing a mail's parts out among a model's columns."""

from collections.abc import Sequence

from django.conf import settings

from classifier.columns import Column
from classifier.mail import Mail, evidence
from classifier.services.submissions import contents

BODY_NAMES = ("text", "body", "message", "content")
SENDER_NAMES = ("from", "sender")
MOST_ATTACHMENTS_NAMED = 100


def split(mail: Mail, columns: Sequence[Column]) -> tuple[dict[str, str], dict[str, str]]:
    """A mail's fields and its extras.

    The subject and the sender go to columns of those names. With no column for it, the subject is also the
    first line of the text, where the model can read it.
    """
    texts = [column for column in columns if column.is_text]
    subject_column = _named(texts, ["subject"]) if len(texts) > 1 else None
    others = [column for column in texts if column != subject_column]
    body_column = _named(others, BODY_NAMES) or next(iter(others), None)
    sender_column = _named([column for column in columns if column != body_column], SENDER_NAMES)

    whole = evidence.text_to_store(mail, with_subject=subject_column is None)
    text = whole.encode()[: settings.MAX_CELL_BYTES].decode(errors="ignore")
    fields = {body_column.name if body_column else "Text": text}
    extras = {"From": _sender(mail), "To": mail.headers.get("to", ""), "Cc": ", ".join(mail.cc)}
    if subject_column:
        fields[subject_column.name] = mail.subject
    else:
        extras["Subject"] = mail.subject
    if sender_column:
        fields[sender_column.name] = mail.sender_address
    extras["Attachments"] = "\n".join(file.name for file in mail.attachments[:MOST_ATTACHMENTS_NAMED])
    if text != whole:
        rest = f"The last {len(whole) - len(text):,} characters"
        extras["Not kept"] = f"{rest} are past the size limit for this text, and only in the original mail."
    return fields, extras


def _named(columns: Sequence[Column], names: Sequence[str]) -> Column | None:
    return next((column for column in columns if contents.name_key(column.name) in names), None)


def _sender(mail: Mail) -> str:
    if mail.sender_name:
        return f"{mail.sender_name} <{mail.sender_address}>"
    return mail.sender_address
