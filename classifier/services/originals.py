"""Keeping a message as it arrived, in a stored file.

Its row is committed before the file is written, and deleted after the file is. So whatever a crash
interrupts, the file has a row, and the sweep removes those that have no message.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error
from django.db.models import Q, QuerySet
from django.utils import timezone

from classifier import mail
from classifier.errors import Busy, Refusal
from classifier.mail import Attachment, Mail, all_texts, writing
from classifier.models import Original, Submission
from classifier.models.originals import FILE_PREFIX
from classifier.services import cleaning

TIME_TO_STORE = timedelta(minutes=10)
MOST_SEARCH_TEXT = 200_000
_FILES_AT_ONCE = 200
# Only these are ever shown, and only their own first bytes say that they are one.
_PICTURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
}


@dataclass(frozen=True)
class Draft:
    """An original that is on disk, and waits for its message. `attachments` are as the message lists them."""

    pk: int
    attachments: list[dict[str, Any]]


@contextmanager
def written(raw: bytes, read: Mail) -> Iterator[Draft]:
    """Store an original, outside any transaction. It is removed unless `assign` commits in the block."""
    search_text = cleaning.storable(" | ".join(all_texts.of_mail(raw, read)))
    original = Original.objects.create(
        reserved_until=timezone.now() + TIME_TO_STORE,
        search_text=search_text if len(search_text) <= MOST_SEARCH_TEXT else None,
    )
    try:
        default_storage.save(original.file.name, ContentFile(raw))
        yield Draft(original.pk, [_listed(each) for each in read.attachments])
    finally:
        with suppress(Error, OSError):  # The sweep tries again.
            _remove(Original.objects.filter(pk=original.pk, submission=None))


def assign(draft: Draft, submission: Submission) -> None:
    """Give an original to its message, in the transaction that stores the message."""
    reserved = Original.objects.filter(pk=draft.pk, reserved_until__gt=timezone.now())
    if not reserved.update(submission=submission, reserved_until=None):
        raise Busy("Storing this took too long. Send it again.")


def content(submission_id: int) -> bytes | None:
    """Give a message's original, or None if it has none."""
    name = Original.objects.filter(submission=submission_id).values_list("file", flat=True).first()
    return content_of_file(name) if name else None


def content_of_file(name: str) -> bytes | None:
    """Give a stored file's bytes, or None if it has just been deleted."""
    try:
        with default_storage.open(name) as file:
            return file.read()
    except FileNotFoundError:
        return None


def read(submission: Submission) -> Mail | None:
    """Take a message's original apart, if it has one."""
    raw = None if submission.attachments is None else content(submission.pk)
    with suppress(Refusal):  # A later release may have lower limits than the one that took it.
        return mail.read(raw) if raw else None
    return None


def picture_type(attachment: Attachment) -> str | None:
    """Give the type of a file that a browser can only show as a picture, whatever its sender called it."""
    return next((kind for kind, start in _PICTURES.items() if start.match(attachment.content)), None)


def remove_unowned_in_steps() -> Iterator[None]:
    """Remove the originals whose messages were deleted or never stored, yielding between batches."""
    is_free = Q(reserved_until=None) | Q(reserved_until__lt=timezone.now() - TIME_TO_STORE)
    while _remove(Original.objects.filter(is_free, submission=None)):
        yield


def unnamed_files() -> set[str]:
    """Name the files of originals that no row has, such as those of a database that was replaced."""
    stored = {name for name in default_storage.listdir("")[1] if name.startswith(FILE_PREFIX)}
    return stored - set(Original.objects.values_list("file", flat=True))


def forget_missing() -> None:
    """Drop the rows whose files are gone, as when a message is deleted while a backup is being made."""
    for pk, name in list(Original.objects.values_list("pk", "file")):
        if not default_storage.exists(name):
            Submission.objects.filter(original=pk).update(attachments=None)
            Original.objects.filter(pk=pk).delete()


def _remove(rows: QuerySet[Original]) -> bool:
    names = dict(rows.values_list("pk", "file")[:_FILES_AT_ONCE])
    for name in names.values():
        default_storage.delete(name)
    if names:
        Original.objects.filter(pk__in=names).delete()
    return bool(names)


def _listed(attachment: Attachment) -> dict[str, Any]:
    return {
        "name": writing.file_name(attachment),
        "type": writing.content_type(attachment),
        "size": len(attachment.content),
        "is_picture": picture_type(attachment) is not None,
    }
