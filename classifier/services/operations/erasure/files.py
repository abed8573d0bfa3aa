"""Finding the uploads and downloads that hold a person."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, BinaryIO, cast

from django.core.files.storage import default_storage

from classifier.mail import all_texts as mail_texts
from classifier.models import Job
from classifier.services import cleaning, originals
from classifier.services.background import cleanup
from classifier.services.inbox import inbox_exports
from classifier.services.operations.erasure import stores
from classifier.services.operations.erasure.phrases import Phrase
from classifier.services.operations.erasure.records import Records
from classifier.services.operations.erasure.scope import Scope
from classifier.tabular import all_texts

_TIME_TO_STORE_A_FILE = timedelta(minutes=10)


@dataclass(frozen=True)
class HoldingFile:
    """`pk` is the id of the upload, or of the job that made the download."""

    pk: int
    name: str
    excerpt: str


def uploads_holding(scope: Scope) -> list[HoldingFile]:
    """List the team's uploads that hold the phrase, in their name or their contents."""
    holding = []
    for pk, name, stored_name in scope.team.uploads.order_by("pk").values_list("pk", "name", "file"):
        if scope.keeps(stores.UPLOAD, pk):
            continue
        if texts := _first_match(stored_name, name, scope.phrase.is_in):
            holding.append(HoldingFile(pk, name, scope.phrase.excerpt(texts)))
    return holding


def downloads_holding(scope: Scope, found: Records, searched: set[str] | None = None) -> list[HoldingFile]:
    """List the jobs' files that hold the phrase, or were written from the records and hold one's text.

    Files whose stored names are in `searched` are passed over, and the others are added to it.
    """
    searched = set() if searched is None else searched
    holding = []
    for job in scope.team.jobs.exclude(output="").order_by("pk"):
        if scope.keeps(stores.DOWNLOAD, job.pk) or job.output.name in searched:
            continue
        searched.add(job.output.name)
        holds = scope.holds_phrase_or_copy if _is_written_from(job, found) else scope.phrase.is_in
        is_archive = job.kind == inbox_exports.JOB.name and job.output_name == inbox_exports.ARCHIVE_NAME
        read = _texts_of_archive if is_archive else _texts_of_table
        if texts := _first_match(job.output.name, job.output_name, holds, read):
            holding.append(HoldingFile(job.pk, job.output_name, scope.phrase.excerpt(texts)))
    return holding


def delete_strays(phrase: Phrase) -> None:
    """Delete the files that hold the phrase and that no row names, as after a kill in mid-write."""
    for stored_name in cleanup.stray_files(older_than=_TIME_TO_STORE_A_FILE):
        if _first_match(stored_name, "", phrase.is_in):
            default_storage.delete(stored_name)
    for stored_name in originals.unnamed_files():
        if phrase.is_in(mail_texts.of_bytes(originals.content_of_file(stored_name) or b"")):
            default_storage.delete(stored_name)


def _is_written_from(job: Job, found: Records) -> bool:
    if job.kind == inbox_exports.JOB.name:
        return job.classifier_id in found.inboxes
    return job.dataset_id in found.examples


def _texts_of_table(file: BinaryIO, name: str) -> Iterator[list[str]]:
    return all_texts.read(file, name, cleaning.for_files())


def _texts_of_archive(file: BinaryIO, name: str) -> Iterator[list[str]]:
    """An inbox's export with its originals, whose text may be encoded."""
    with zipfile.ZipFile(file) as archive:
        for member in archive.namelist():
            if member.endswith(".eml"):
                yield mail_texts.of_bytes(archive.read(member))
                continue
            with archive.open(member) as packed, tempfile.TemporaryFile() as table:
                shutil.copyfileobj(packed, table)
                yield from _texts_of_table(cast(BinaryIO, table), member)


def _first_match(
    stored_name: str,
    name: str,
    holds: Callable[[Any], bool],
    read: Callable[[BinaryIO, str], Iterator[list[str]]] = _texts_of_table,
) -> list[str] | None:
    if holds(name):
        return [name]
    with tempfile.TemporaryFile() as file:
        try:
            with default_storage.open(stored_name) as stored:
                shutil.copyfileobj(stored, file)
        except FileNotFoundError:  # Its job has just finished with it.
            return None
        return next(filter(holds, read(cast(BinaryIO, file), name)), None)
