"""A whole installation as one zip file, the same from either database.

manifest.json gives the format, the migrations that were applied, and each table's columns and size.
tables/NAME.jsonl has an array for each row, and files/ has the stored files that rows name.
"""

import base64
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.db import connection, models, transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from classifier.errors import Refusal
from classifier.services import failures, uploads
from classifier.services.operations import migrating

FORMAT: dict[str, Any] = {"format": "clearbayes-backup", "version": 1}
MANIFEST = "manifest.json"
FLEETING = (
    "django_session",
    "classifier_receipt",
    "classifier_worker",
    "classifier_scheduleentry",
    "classifier_pause",
)
ROWS_PER_READ = 500
BULKY_ROWS_PER_READ = 10

Watcher = Callable[[str, float], None]


@dataclass(frozen=True)
class Contents:
    rows: int
    files: int

    def __str__(self) -> str:
        return f"{self.rows:,} rows and {self.files:,} stored file{pluralize(self.files)}"


def write(path: Path, watcher: Watcher = lambda step, share: None) -> Contents:
    """Write a backup. It appears only when whole, and may replace an earlier backup but nothing else."""
    if path.exists() and not _may_replace(path):
        raise Refusal(f"{path} exists and is not a backup. Choose another name.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                contents = _write_archive(file, watcher)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        if failures.is_lack_of_space(error):
            raise Refusal(f"There is not enough space for the backup {path}. Nothing was changed.") from None
        raise
    return contents


def _may_replace(path: Path) -> bool:
    return path.is_file() and (is_backup(path) or path.stat().st_size == 0)


def is_backup(path: Path) -> bool:
    """Say whether a file is a backup of any release."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {MANIFEST, "tables/classifier_dataset.jsonl"} <= set(archive.namelist())
    return False


def _write_archive(file: IO[bytes], watcher: Watcher) -> Contents:
    with snapshot(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        migrations = migrating.applied()
        tables = {name: model for name, model in migrating.tables(migrations).items() if name not in FLEETING}
        # Files go first, since they are outside the snapshot and a job that ends removes its upload.
        files = [
            name
            for model in tables.values()
            for name in uploads.file_names(model)
            if _copy_file(archive, name)
        ]
        written = {}
        for done, (name, model) in enumerate(tables.items()):
            watcher("Backing up", done / len(tables))
            written[name] = _write_table(archive, model)
        created = timezone.now().isoformat()
        manifest = {**FORMAT, "created": created, "migrations": migrations, "tables": written, "files": files}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return Contents(sum(table["rows"] for table in written.values()), len(files))


@contextmanager
def snapshot() -> Iterator[None]:
    """Read one moment of the database, holding no writer up."""
    if connection.vendor == "postgresql":
        with transaction.atomic():
            migrating.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    migrating.execute("BEGIN DEFERRED")  # atomic() would take the write lock
    try:
        yield
    finally:
        migrating.execute("ROLLBACK")


def _copy_file(archive: zipfile.ZipFile, name: str) -> bool:
    try:
        stored = default_storage.open(name)
    except FileNotFoundError:
        return False
    with stored, archive.open(f"files/{name}", "w", force_zip64=True) as copy:
        shutil.copyfileobj(stored, copy)
    return True


def _write_table(archive: zipfile.ZipFile, model: type[models.Model]) -> dict[str, Any]:
    fields = model._meta.local_concrete_fields
    bulky = any(isinstance(field, models.BinaryField | models.JSONField) for field in fields)
    size = BULKY_ROWS_PER_READ if bulky else ROWS_PER_READ
    count = 0
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in fields)).iterator(size)
    with archive.open(f"tables/{model._meta.db_table}.jsonl", "w", force_zip64=True) as lines:
        while chunk := list(islice(rows, size)):
            lines.write("".join([_encode(row) + "\n" for row in chunk]).encode())
            count += len(chunk)
    return {"columns": [field.column for field in fields], "rows": count}


def _as_text(value: object) -> str:
    """The form that the field's `to_python` reads."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return str(value)


_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_as_text).encode
