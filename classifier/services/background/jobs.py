"""A job as its user sees it: start, cancel, retry."""

import functools
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Job, Team, User
from classifier.services.background import broker

CANCELLED = "Cancelled. Nothing was changed."
MODEL_DELETED = "The model has been deleted, so it cannot gain a version."
MAX_LOSSES = 3


def start(
    kind: str,
    *,
    team: Team,
    user: User | None,
    title: str,
    key: str = "",
    not_before: datetime | None = None,
    send: bool = True,
    **fields: Any,
) -> Job:
    """Queue a job. Services call this through their `JobKind`, which checks the params.

    While the team has an active job of this kind and `key`, that job is given and no other is made.
    No worker begins the job until `not_before`. With `send=False` no worker is told of it, because the
    caller will do it with `runner.run_here`.
    """
    job = Job(kind=kind, team=team, created_by=user, title=title, key=key, not_before=not_before, **fields)
    if not send:
        job.sent = timezone.now()  # or the sweep would send it
    stored = _save_unless_duplicate(job)
    if send and stored is job:
        send_after_commit(job)
    return stored


def _save_unless_duplicate(job: Job) -> Job:
    if not job.key:
        job.save()
        return job
    duplicates = Job.objects.active().filter(team=job.team, kind=job.kind, key=job.key)
    if duplicate := duplicates.first():
        return duplicate
    try:
        with transaction.atomic():
            job.save()
    except IntegrityError:  # someone else has just started it
        if duplicate := duplicates.first():
            return duplicate
        raise
    return job


def send_after_commit(job: Job) -> None:
    """Tell the workers of a queued job. One that must wait is left for the sweep to send when it is due."""
    if not job.is_postponed:
        transaction.on_commit(functools.partial(broker.send, job.pk, job.attempt, job.lane))


def cancel(job: Job) -> None:
    """End an active job. A running attempt notices at its next step, and can publish nothing."""
    if not job.can_cancel:
        raise Refusal("This job cannot be cancelled.")
    if not stop(job_or_parent(job), Job.State.CANCELLED, CANCELLED):
        raise Refusal("This job has already ended.")
    job.refresh_from_db()


def job_or_parent(job: Job) -> QuerySet[Job]:
    """Select the job itself or, for a shard, the job that it is part of."""
    return Job.objects.filter(pk=job.parent_id or job.pk)


@transaction.atomic
def stop(jobs: QuerySet[Job], state: Job.State, message: str) -> int:
    """End those of the jobs that are active, and their shards. Gives how many jobs ended."""
    ending = {"state": state, "message": message, "finished": timezone.now()}
    ids = _lock(jobs.filter(state__in=Job.ACTIVE))
    Job.objects.filter(pk__in=ids).update(**ending)
    Job.objects.active().filter(parent__in=ids).update(**ending)
    return len(ids)


def _lock(jobs: QuerySet[Job]) -> list[int]:
    """Lock the jobs and give their ids. They go in order, so a job is always locked before its shards."""
    locked = jobs.order_by("pk").select_for_update(no_key=True, of=["self"])
    return list(locked.values_list("pk", flat=True))


def retry(job: Job) -> None:
    """Queue a failed or cancelled job again, to begin at once."""
    if job_or_parent(job).get().has_lost_its_model:
        raise Refusal(MODEL_DELETED)
    ended = job_or_parent(job).filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
    try:
        requeued = requeue(ended, losses=0)
    except IntegrityError:
        raise Refusal("The same work is already under way in another job.") from None
    if not requeued:
        raise Refusal("Only a failed or cancelled job can be tried again.")
    job = job.parent or job
    job.refresh_from_db()
    send_after_commit(job)


def requeue_lost(jobs: QuerySet[Job], reason: str) -> None:
    """Queue again these jobs, whose attempts will never finish. One that was lost too often fails."""
    for pk, losses in jobs.values_list("pk", "losses"):
        if losses + 1 < MAX_LOSSES:
            requeue(jobs.filter(pk=pk, losses=losses), losses=losses + 1)
        else:
            stop(jobs.filter(pk=pk), Job.State.FAILED, reason)


@transaction.atomic
def requeue(jobs: QuerySet[Job], *, losses: int, not_before: datetime | None = None) -> int:
    """Give each job a fresh attempt, which the sweep will send. Gives how many there were."""
    ids = _lock(jobs)
    Job.objects.filter(parent__in=ids).delete()
    return Job.objects.filter(pk__in=ids).update(
        state=Job.State.QUEUED,
        attempt=F("attempt") + 1,
        losses=losses,
        not_before=not_before,
        sent=None,
        finished=None,
        step="",
        progress=0.0,
        message="",
    )
