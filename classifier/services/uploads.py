"""Users' files, in Django's storage so that a worker on another host can read them."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import models, transaction

from classifier import tabular
from classifier.errors import Refusal
from classifier.models import Job, Team, Upload, User
from classifier.services import cleaning

NAME_LENGTH = 255


def store(
    team: Team, file: File, *, user: User | None, before_writing: Callable[[], None] = lambda: None
) -> Upload:
    """Keep a user's file until a job has read it.

    `before_writing` is called between file and row, and may refuse.
    """
    name = cleaning.storable(PurePath(file.name or "file").name)[-NAME_LENGTH:]
    if file.size > settings.MAX_FILE_BYTES:
        limit = settings.MAX_FILE_BYTES // settings.MEGABYTE
        raise Refusal(f"{name} is larger than the limit of {limit} MB for a file.", field="file")
    upload = Upload(team=team, name=name, created_by=user)
    upload.file.save(name, file, save=False)
    try:
        before_writing()
    except Refusal:
        upload.file.delete(save=False)
        raise
    upload.save()
    return upload


def upload_for(job: Job) -> Upload:
    """Give the upload that a job reads, or refuse if it has expired."""
    if job.upload is None:
        raise Refusal("The file is no longer stored. Upload it again.")
    return job.upload


@contextmanager
def local_path(upload: Upload) -> Iterator[Path]:
    """Give a path at which the upload can be read, copying it there if the storage is remote."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(upload.file.path)
        return
    with tempfile.TemporaryDirectory() as folder, upload.file.open() as stored:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


def inspect(upload: Upload, choices: tabular.Choices) -> tabular.Layout:
    """Work out how to read an upload."""
    with local_path(upload) as path:
        return tabular.inspect(path, upload.name, choices, cleaning.for_files())


def discard(uploads: Iterable[Upload]) -> None:
    """Delete uploads. Their files go once the transaction commits."""
    for upload in uploads:
        file = upload.file
        upload.delete()
        transaction.on_commit(lambda file=file: file.delete(save=False))  # type: ignore[misc]


def file_names(model: type[models.Model]) -> Iterator[str]:
    """Yield the name of each stored file that a table's rows refer to."""
    for field in model._meta.local_concrete_fields:
        if isinstance(field, models.FileField):
            with_a_file = model._base_manager.filter(**{f"{field.name}__gt": ""})
            yield from with_a_file.values_list(field.name, flat=True)
