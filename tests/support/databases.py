"""A migrated SQLite database to copy, since migrating one takes several seconds."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parents[2]
KEPT = ROOT / ".pytest_cache" / "migrated"


def copy_migrated(destination):
    destination.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(_migrated(), destination)


@cache
def _migrated():
    KEPT.mkdir(parents=True, exist_ok=True)
    path = KEPT / f"{_schema_digest()}.sqlite3"
    with FileLock(KEPT / "lock"):
        if not path.exists():
            _migrate(path)
    return path


def _schema_digest():
    migrations = sorted((ROOT / "classifier" / "migrations").glob("*.py"))
    sources = [path.read_bytes() for path in migrations]
    libraries = [version(name).encode() for name in ("Django", "django-axes")]
    return hashlib.sha256(b"".join(sources + libraries)).hexdigest()[:16]


def _migrate(path):
    with tempfile.TemporaryDirectory(dir=KEPT) as folder:
        environment = os.environ | {"CLEARBAYES_DATA_DIR": folder, "DATABASE_URL": "", "REDIS_URL": ""}
        command = [sys.executable, ROOT / "manage.py", "migrate", "--verbosity", "0"]
        subprocess.run(command, env=environment, check=True)
        Path(folder, "clearbayes.sqlite3").rename(path)
