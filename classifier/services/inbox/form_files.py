"""The files that are posted to a public form. They are kept as a mail's are, in an original."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from django.conf import settings

from classifier import mail
from classifier.errors import Refusal
from classifier.mail import Attachment, writing
from classifier.models import PublicForm
from classifier.services import originals
from classifier.services.inbox.receiving import Message

MOST_FILES = 10


def limits() -> str:
    """Say how much a form takes, if it takes files."""
    return f"{MOST_FILES} files, of {settings.MAX_FORM_FILES_BYTES // settings.MEGABYTE} MB in all"


def longest_post(form: PublicForm) -> int:
    """Give the most bytes in a post to this form."""
    return settings.MAX_SUBMISSION_BYTES + (settings.MAX_FORM_FILES_BYTES if form.takes_files else 0)


def check(form: PublicForm, files: Sequence[Attachment]) -> None:
    """Refuse files that the form does not take."""
    if files and not form.takes_files:
        raise Refusal("This form takes no files. Please send it without.")
    if len(files) > MOST_FILES or sum(len(file.content) for file in files) > settings.MAX_FORM_FILES_BYTES:
        raise Refusal(f"This form takes at most {limits()}.")


@contextmanager
def kept_with(message: Message, files: Sequence[Attachment]) -> Iterator[Message]:
    """Give the message with its files stored. Store it within the block, or they are removed again."""
    if not files:
        yield message
        return
    container = writing.with_text("These files were sent with a form.")
    container["Subject"] = "Files sent with a form"
    writing.add_files(container, [writing.as_part(file) for file in files])
    raw = writing.as_bytes(container)
    with originals.written(raw, mail.read(raw)) as draft:
        yield replace(message, original=draft)
