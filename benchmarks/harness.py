"""What the benchmarks share: a throwaway installation, and timing two things side by side."""

import atexit
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import django


def start_installation(database_url: str = "") -> Path:
    """Set Django up in a temporary folder, on SQLite by default. Import the models only after this."""
    folder = tempfile.mkdtemp(prefix="clearbayes-benchmark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ.update(
        CLEARBAYES_DATA_DIR=folder,
        DATABASE_URL=database_url,
        REDIS_URL="",
        DJANGO_SETTINGS_MODULE="nbsite.settings",
    )
    django.setup()
    from classifier.services.operations import installation

    installation.migrate()
    return Path(folder)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """The works take turns, so that a busy moment falls on all of them."""
    timings = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*timings, strict=True)]


def compare(what: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{what}: {ours:.2f} s; {peer}: {theirs:.2f} s; {theirs / ours:.2f} times as fast", flush=True)
