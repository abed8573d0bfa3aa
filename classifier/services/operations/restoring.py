"""Restoring a backup, into either database.

One transaction makes the tables as they were in the release that wrote the backup, and fills them.
The ordinary migrations then bring them up to date.
"""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.core.exceptions import SuspiciousFileOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.exceptions import InvalidMigrationPlan
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Job, Pause, Worker, bulk
from classifier.services import failures, originals
from classifier.services.background import jobs
from classifier.services.operations import installation, migrating, pausing
from classifier.services.operations.backups import FLEETING, FORMAT, MANIFEST, Contents, Watcher

BYTES_PER_WRITE = 4_000_000
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
    *(ValidationError, SuspiciousFileOperation, InvalidMigrationPlan, IntegrityError),
)


def restore(
    path: Path, *, replace: bool = False, resume: bool = False, watcher: Watcher = lambda step, share: None
) -> Contents:
    """Fill the installation from a backup, and leave it paused unless told to resume.

    If that fails, nothing is changed.
    """
    with migrating.locked():
        with opened(path) as archive:
            manifest = _read_manifest(archive, path)
            require_room(replace)
            with ExitStack() as undo:
                _store_files(archive, manifest["files"], undo)
                _load_tables(archive, manifest, watcher)
                undo.pop_all()
        migrating.bring_up_to_date()
        pausing.pause()
        _match_originals(replace)
    if not resume:
        pausing.put_off_retraining()
    # Their workers and their messages were left behind.
    for job in Job.objects.active().filter(parent=None):
        jobs.requeue(jobs.job_or_parent(job), losses=0, not_before=job.not_before)
    if connection.vendor == "postgresql":
        migrating.execute("ANALYZE")
    if resume:
        pausing.resume()
    return Contents(sum(table["rows"] for table in manifest["tables"].values()), len(manifest["files"]))


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a backup. Whatever a damaged one raises within the block becomes a Refusal."""
    damaged = Refusal(f"{path} is damaged, or is not a ClearBayes backup. Nothing was changed.")
    with path.open("rb") as file:
        try:
            yield zipfile.ZipFile(file)
        except DataError as error:
            why = str(error).partition("\n")[0]
            raise Refusal(
                f"This database cannot hold a value in {path} ({why}). Nothing was changed."
            ) from None
        except Exception as error:
            if failures.is_lack_of_space(error):
                raise Refusal(failures.NO_SPACE) from None
            if isinstance(error, DAMAGE) or (isinstance(error, OSError) and not error.filename):
                raise damaged from error
            raise


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT["format"] or archive.testzip():
        raise ValueError
    if manifest["version"] > FORMAT["version"]:
        raise Refusal(f"{path} is from a newer release of ClearBayes. Upgrade first.")
    manifest["migrations"] = migrating.known(manifest["migrations"], str(path))
    if not manifest["migrations"]:
        raise ValueError
    return manifest


def require_room(replace: bool) -> None:
    """Refuse to overwrite data unless told to, or while a worker runs."""
    if installation.is_empty():
        return
    if not replace:
        raise Refusal(
            "This installation already has users, datasets or models. Restore into an empty one, "
            "or add --replace to overwrite everything in it."
        )
    # Only the oldest column is asked about, since the tables may be an earlier release's.
    if Worker.objects.filter(seen__gte=timezone.now() - Worker.SILENCE).exists():
        raise Refusal("A worker is running. Stop the site and its workers, then restore again.")


def _store_files(archive: zipfile.ZipFile, names: list[str], undo: ExitStack) -> None:
    """Names are random and a stored file never changes, so one that is here already is the same."""
    for name in names:
        if not default_storage.exists(name):
            with archive.open(f"files/{name}") as file:
                undo.callback(default_storage.delete, default_storage.save(name, File(file)))


def _match_originals(has_replaced: bool) -> None:
    """Leave no message without its file, and no file of a message that was replaced."""
    originals.forget_missing()
    if has_replaced:
        for name in originals.unnamed_files():
            default_storage.delete(name)


def _load_tables(archive: zipfile.ZipFile, manifest: dict[str, Any], watcher: Watcher) -> None:
    every_table = migrating.tables(manifest["migrations"])
    tables = {name: model for name, model in every_table.items() if name not in FLEETING}
    total = sum(manifest["tables"][name]["rows"] for name in tables)
    done = 0
    with connection.constraint_checks_disabled(), transaction.atomic():
        migrating.rebuild(manifest["migrations"])
        for name, model in tables.items():
            for count in _load_table(archive, model, **manifest["tables"][name]):
                done += count
                watcher("Restoring", done / max(total, 1))
        connection.check_constraints()
        # A worker that is already running must never see the rows without the pause.
        if Pause._meta.db_table in every_table:
            pausing.pause()
        for sql in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            migrating.execute(sql)


def _load_table(
    archive: zipfile.ZipFile, model: type[models.Model], columns: list[str], rows: int
) -> Iterator[int]:
    """Yields the number of rows in each write."""
    fields = {field.column: field for field in model._meta.local_concrete_fields}
    readers = [(place, read) for place, column in enumerate(columns) if (read := reader(fields[column]))]
    with archive.open(f"tables/{model._meta.db_table}.jsonl") as file:
        while lines := file.readlines(BYTES_PER_WRITE):
            chunk = json.loads(b"[" + b",".join(lines) + b"]")
            if any(len(row) != len(columns) for row in chunk):
                raise ValueError
            for place, read in readers:
                for row in chunk:
                    row[place] = read(row[place])
            bulk.insert(model, columns, chunk)
            rows -= len(chunk)
            yield len(chunk)
    if rows:
        raise ValueError


def reader(field: models.Field) -> Callable[[Any], Any] | None:
    """Give the function from a value in the backup to the database's form, or None if they are the same."""
    if isinstance(field, models.JSONField):
        return lambda value: None if value is None and field.null else json.dumps(value)
    if isinstance(field, models.BinaryField):
        return field.to_python
    target = getattr(field, "target_field", field)
    if isinstance(target, models.IntegerField | models.FloatField | models.CharField | models.TextField):
        return None
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
