"""Running a job exactly once, however often its message arrives."""

import logging
import time
from datetime import timedelta

from django.db import Error, connection
from django.utils import timezone

from classifier.errors import Busy, Refusal
from classifier.models import Job
from classifier.services import failures
from classifier.services.background import cleanup, heartbeats, jobs, kinds, shards
from classifier.services.background.attempts import Attempt, Postponed, Superseded, Watcher

CLEARING_SECONDS = 10
WAIT_WHILE_BUSY = timedelta(seconds=5)

log = logging.getLogger(__name__)


def run(job_id: int, number: int, watcher: Watcher | None = None, *, inline: bool = False) -> None:
    """Do attempt `number` of a job, unless it is not due or someone else has taken it."""
    job = claim(job_id, number)
    if job is None:
        return
    name = f"Job {job.pk} ({job.kind}), attempt {number},"
    level = logging.DEBUG if inline else logging.INFO
    log.log(level, "%s started", name)
    began = time.monotonic()
    outcome = _perform(Attempt(job, watcher, inline=inline))
    log.log(level, "%s %s after %.1f s", name, outcome, time.monotonic() - began)
    if job.parent_id:
        shards.advance(job.parent_id)


def claim(job_id: int, number: int) -> Job | None:
    """Take an attempt for this process by conditional update. Only the winner is given the job."""
    this = Job.objects.filter(pk=job_id, attempt=number)
    if this.due().update(state=Job.State.RUNNING, heartbeat=timezone.now(), worker=heartbeats.worker_name()):
        return this.first()
    return None


def _perform(attempt: Attempt) -> str:
    """Call the job's handler, and say for the log what came of it."""
    job = attempt.job
    try:
        if job.attempt > 1:
            cleanup.clear_earlier_attempts(job)
        _call_handler(attempt)
    except Superseded:
        outcome = "was superseded"
    except Postponed as postponed:
        jobs.requeue(attempt.current, losses=job.losses, not_before=postponed.until)
        outcome = "was postponed"
    except Exception as error:
        outcome = fail(attempt, error)
    else:
        return "was split into shards" if job.state == Job.State.WAITING else "finished"
    try:
        cleanup.clear(seconds=CLEARING_SECONDS)
    except (Error, OSError) as error:
        log.warning("What job %s left behind is for the sweep to clear: %s", job.pk, type(error).__name__)
    return outcome


def _call_handler(attempt: Attempt) -> None:
    try:
        kinds.job_kind(attempt.job.kind).handler(attempt)
    except Busy:
        if attempt.inline:
            raise
        raise Postponed(timezone.now() + WAIT_WHILE_BUSY) from None


def fail(attempt: Attempt, error: Exception) -> str:
    """End a job that met an error, or queue it again after an outage. Says which, for the log."""
    if isinstance(error, Error) and not connection.in_atomic_block:
        connection.close()
    if failures.is_outage(error) and not attempt.inline:
        jobs.requeue_lost(attempt.current, failures.explain(error))
        return "was cut short by the database"
    if not jobs.stop(attempt.current, Job.State.FAILED, failures.explain(error)):
        return "was superseded"
    if failures.is_lack_of_space(error):
        return "failed for lack of space"
    if isinstance(error, Refusal):
        return "failed on its input"
    log.error("Job %s met an error", attempt.job.pk, exc_info=error)
    return "failed"


def run_with_heartbeat(
    job_id: int, number: int, watcher: Watcher | None = None, *, inline: bool = False
) -> None:
    """Do as `run` does, while a thread tells the sweep that the job is alive."""
    running = Job.objects.filter(pk=job_id, attempt=number, state=Job.State.RUNNING)
    with heartbeats.beating(lambda: running.update(heartbeat=timezone.now())):
        run(job_id, number, watcher, inline=inline)


def run_here(job: Job, watcher: Watcher | None = None) -> Job:
    """Do in this process a job that was started with `send=False`. Its failure is raised as a Refusal."""
    try:
        run_with_heartbeat(job.pk, job.attempt, watcher, inline=True)
    except KeyboardInterrupt:
        connection.close()  # it may have been interrupted in the middle of a statement
        if job.can_cancel:
            jobs.stop(jobs.job_or_parent(job), Job.State.CANCELLED, jobs.CANCELLED)
        else:
            jobs.stop(
                jobs.job_or_parent(job), Job.State.FAILED, "It was interrupted part of the way. Retry it."
            )
        cleanup.clear()
        raise
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        cleanup.clear()
        raise Refusal(job.message or f"A worker has taken job {job.pk} over.")
    return job
