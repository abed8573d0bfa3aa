"""Running a job exactly once, however often its message arrives."""

import logging
import time

from django.db import Error, connection
from django.utils import timezone
from django.utils.module_loading import import_string

from classifier.errors import Refusal
from classifier.models import Job
from classifier.services import failures
from classifier.services.background import cleanup, heartbeats, jobs, shards
from classifier.services.background.attempts import Attempt, Superseded, Watcher

# Each takes an Attempt. They are named, not imported, so that a process loads only those that it runs.
HANDLERS: dict[str, str] = {
    Job.Kind.IMPORT: "classifier.services.files.imports.run",
    Job.Kind.TRAIN: "classifier.services.classifiers.training.run",
    Job.Kind.SHARD: "classifier.services.background.shards.run",
    Job.Kind.EXPORT: "classifier.services.files.exports.run",
    Job.Kind.EVALUATE: "classifier.services.classifiers.evaluations.run",
    Job.Kind.CLASSIFY: "classifier.services.serving.classify_job.run",
    Job.Kind.SUGGEST: "classifier.services.review.suggestions.run",
    Job.Kind.DUPLICATES: "classifier.services.data.duplicates.run",
    Job.Kind.LOAD_MODEL: "classifier.services.classifiers.portable.run",
}

log = logging.getLogger(__name__)


def run(job_id: int, number: int, watcher: Watcher | None = None, *, inline: bool = False) -> None:
    job = claim(job_id, number)
    if job is None:
        return
    name, began = f"Job {job.pk} ({job.kind}), attempt {number},", time.monotonic()
    level = logging.DEBUG if inline else logging.INFO
    log.log(level, "%s started", name)
    outcome = perform(Attempt(job, watcher, inline=inline))
    log.log(level, "%s %s after %.1f s", name, outcome, time.monotonic() - began)
    if job.parent_id:
        shards.advance(job.parent_id)


def claim(job_id: int, number: int) -> Job | None:
    this = Job.objects.filter(pk=job_id, attempt=number)
    taken = {"state": Job.State.RUNNING, "heartbeat": timezone.now(), "worker": heartbeats.worker_name()}
    return this.first() if this.filter(state=Job.State.QUEUED).update(**taken) else None


def perform(attempt: Attempt) -> str:
    """Gives what came of it, for the log."""
    job = attempt.job
    try:
        if job.attempt > 1:
            cleanup.clear_earlier_attempts(job)
        import_string(HANDLERS[job.kind])(attempt)
        return "was split into shards" if job.state == Job.State.WAITING else "finished"
    except Superseded:
        outcome = "was superseded"
    except Exception as error:
        outcome = fail(attempt, error)
    try:
        cleanup.clear(seconds=10)
    except (Error, OSError) as error:
        log.warning("What job %s left behind is for the sweep to clear: %s", job.pk, type(error).__name__)
    return outcome


def fail(attempt: Attempt, error: Exception) -> str:
    if isinstance(error, Error) and not connection.in_atomic_block:
        connection.close()
    if failures.is_outage(error) and not attempt.inline:
        jobs.lose(attempt.current, failures.explain(error))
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
    running = Job.objects.filter(pk=job_id, attempt=number, state=Job.State.RUNNING)
    with heartbeats.beating(lambda: running.update(heartbeat=timezone.now())):
        run(job_id, number, watcher, inline=inline)


def run_here(job: Job, watcher: Watcher | None = None) -> Job:
    """Run a job that was started under `jobs.unsent()`. Its failure is raised as a Refusal."""
    try:
        run_with_heartbeat(job.pk, job.attempt, watcher, inline=True)
    except KeyboardInterrupt:
        connection.close()  # it may have been interrupted in the middle of a statement
        jobs.stop(jobs.whole(job), Job.State.CANCELLED, jobs.CANCELLED)
        cleanup.clear()
        raise
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        cleanup.clear()
        raise Refusal(job.message or f"A worker has taken job {job.pk} over.")
    return job
