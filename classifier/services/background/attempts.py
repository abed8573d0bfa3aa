"""A job as its handler sees it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any

from django.core.files import File
from django.db import connection, transaction
from django.utils import timezone

from classifier.models import Job

Watcher = Callable[[str, float], None]


class Superseded(Exception):
    """The job was cancelled, or given to another worker. This attempt must write nothing more."""


class Postponed(Exception):
    """A handler raises this to free its worker. The job starts afresh at that time, and is not a failure."""

    def __init__(self, until: datetime) -> None:
        super().__init__(until)
        self.until = until


class Attempt:
    """One try at a job. Every write goes inside `fenced()`, and the last of them calls `finish()`."""

    def __init__(self, job: Job, watcher: Watcher | None = None, *, inline: bool = False) -> None:
        self.job = job
        self.watcher = watcher
        self.inline = inline
        self.current = Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING)
        self.reported = 0.0

    def record(self, **fields: Any) -> None:
        if not self.current.update(heartbeat=timezone.now(), **fields):
            raise Superseded
        for name, value in fields.items():
            setattr(self.job, name, value)

    def progress(self, step: str, done: float = 0, total: float = 1) -> None:
        share = min(done / total, 1.0) if total else 0.0
        if self.watcher:
            self.watcher(step, share)
        if step != self.job.step or time.monotonic() - self.reported > 0.3:
            self.reported = time.monotonic()
            self.record(step=step[:200], progress=share)

    @contextmanager
    def fenced(self) -> Iterator[None]:
        """A transaction that holds the job's row, so the attempt stays current until it commits."""
        with transaction.atomic():
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    cursor.execute("SELECT set_config('application_name', %s, true)", [tag(self.job)])
            self.record()
            yield

    def attach(self, file: IO[bytes], name: str) -> None:
        """Store a file for the user to download once the job is done."""
        output = self.job.output
        earlier = output.name
        output.save(name, File(file), save=False)
        try:
            self.record(output=output.name, output_name=name[-255:])
        except Exception:
            output.delete(save=False)
            raise
        if earlier:
            transaction.on_commit(lambda: output.storage.delete(earlier))

    def finish(self, message: str, **result: Any) -> None:
        self.record(
            state=Job.State.DONE, message=message, result=result, progress=1.0, finished=timezone.now()
        )


def tag(job: Job) -> str:
    return f"clearbayes job {job.pk} attempt {job.attempt}"


def break_fence(job: Job) -> None:
    """A worker that froze inside `fenced()` would hold its rows for ever. End its transaction."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND application_name = %s",
                [tag(job)],
            )
