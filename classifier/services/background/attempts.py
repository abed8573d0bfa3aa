"""A job as its handler sees it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import IO, Any, TypeVar

from django.core.files import File
from django.db import Error, connection, transaction
from django.utils import timezone

from classifier.models import Job
from classifier.services import failures

Result = TypeVar("Result")
Watcher = Callable[[str, float], None]

SECONDS_BETWEEN_REPORTS = 0.3
# How long a job waits for a database that is locked or restarting, before its attempt is given up.
OUTAGE_PATIENCE_SECONDS = 600
SECONDS_BETWEEN_TRIES = 1
STEP_LENGTH = 200
NAME_LENGTH = 255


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
        """Save these fields of the job and a heartbeat, or raise Superseded."""
        if not self.current.update(heartbeat=timezone.now(), **fields):
            raise Superseded
        for name, value in fields.items():
            setattr(self.job, name, value)
        if "progress" in fields:
            self.reported = time.monotonic()

    def progress(self, step: str, done: float = 0, total: float = 1) -> None:
        """Report how far a step has come. This is also where a cancelled job stops."""
        share = min(done / total, 1.0) if total else 0.0
        if self.watcher:
            self.watcher(step, share)
        if step != self.job.step or time.monotonic() - self.reported > SECONDS_BETWEEN_REPORTS:
            self._outlasting_outages(lambda: self.record(step=step[:STEP_LENGTH], progress=share))

    @contextmanager
    def fenced(self) -> Iterator[None]:
        """Open a transaction that holds the job's row, so the attempt stays current until it commits."""
        with self._outlasting_outages(self._open_fence):
            yield

    def _open_fence(self) -> ExitStack:
        with ExitStack() as fence:
            fence.enter_context(transaction.atomic())
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    cursor.execute("SELECT set_config('application_name', %s, true)", [tag(self.job)])
            self.record()
            return fence.pop_all()

    def _outlasting_outages(self, write: Callable[[], Result]) -> Result:
        """Try again while the database is away or locked, so that the work done so far is not thrown away."""
        deadline = time.monotonic() + OUTAGE_PATIENCE_SECONDS
        may_wait = not self.inline and not connection.in_atomic_block
        while True:
            try:
                return write()
            except Error as error:
                if not (may_wait and failures.is_outage(error) and time.monotonic() < deadline):
                    raise
            if not connection.is_usable():
                connection.close()
            time.sleep(SECONDS_BETWEEN_TRIES)

    def attach(self, file: IO[bytes], name: str) -> None:
        """Store a file for the user to download once the job is done."""
        output = self.job.output
        earlier = output.name
        output.save(name, File(file), save=False)
        try:
            self.record(output=output.name, output_name=name[-NAME_LENGTH:])
        except Exception:
            output.delete(save=False)
            raise
        if earlier:
            transaction.on_commit(lambda: output.storage.delete(earlier))

    def finish(self, message: str, **result: Any) -> None:
        """Mark the job done. Call it inside the `fenced()` that publishes the work."""
        self.record(
            state=Job.State.DONE, message=message, result=result, progress=1.0, finished=timezone.now()
        )


def tag(job: Job) -> str:
    """Name an attempt's transactions, so that `break_fence` can find them."""
    return f"clearbayes job {job.pk} attempt {job.attempt}"


def break_fence(job: Job) -> None:
    """End the transaction of a worker that froze inside `fenced()`, which would hold its rows for ever."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND application_name = %s",
                [tag(job)],
            )
