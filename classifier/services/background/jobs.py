"""A job as its user sees it: start, cancel, retry."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Job, Team, User
from classifier.services.background import broker

CANCELLED = "Cancelled. Nothing was changed."
MAX_LOSSES = 3

_unsent = ContextVar("unsent", default=False)


def start(kind: Job.Kind, *, team: Team, user: User | None, title: str, **fields: Any) -> Job:
    sent = timezone.now() if _unsent.get() else None
    job = Job.objects.create(kind=kind, team=team, created_by=user, title=title, sent=sent, **fields)
    send(job)
    return job


def send(job: Job) -> None:
    if not _unsent.get():
        transaction.on_commit(functools.partial(broker.send, job.pk, job.attempt))


@contextmanager
def unsent() -> Iterator[None]:
    """Jobs started in here are not sent to a worker, because the caller will run them itself."""
    token = _unsent.set(True)
    try:
        yield
    finally:
        _unsent.reset(token)


def cancel(job: Job) -> None:
    """A running attempt notices at its next step, and can no longer publish anything."""
    if not stop(whole(job), Job.State.CANCELLED, CANCELLED):
        raise Refusal("This job has already ended.")
    job.refresh_from_db()


def whole(job: Job) -> QuerySet[Job]:
    """A shard is cancelled or retried with the job that it is part of."""
    return Job.objects.filter(pk=job.parent_id or job.pk)


@transaction.atomic
def stop(jobs: QuerySet[Job], state: Job.State, message: str) -> int:
    """End those of the jobs that are active, and their shards."""
    ending = {"state": state, "message": message, "finished": timezone.now()}
    ids = locked_ids(jobs.filter(state__in=Job.ACTIVE))
    Job.objects.filter(pk__in=ids).update(**ending)
    Job.objects.active().filter(parent__in=ids).update(**ending)
    return len(ids)


def locked_ids(jobs: QuerySet[Job]) -> list[int]:
    """In order, so that a job is always locked before its shards."""
    return list(jobs.order_by("pk").select_for_update(no_key=True, of=["self"]).values_list("pk", flat=True))


def retry(job: Job) -> None:
    if not requeue(whole(job).filter(state__in=[Job.State.FAILED, Job.State.CANCELLED]), losses=0):
        raise Refusal("Only a failed or cancelled job can be tried again.")
    job = job.parent or job
    job.refresh_from_db()
    send(job)


def lose(jobs: QuerySet[Job], reason: str) -> None:
    """These jobs' attempts will never finish. Queue each again, unless that has happened too often."""
    for pk, losses in jobs.values_list("pk", "losses"):
        if losses + 1 < MAX_LOSSES:
            requeue(jobs.filter(pk=pk, losses=losses), losses=losses + 1)
        else:
            stop(jobs.filter(pk=pk), Job.State.FAILED, reason)


@transaction.atomic
def requeue(jobs: QuerySet[Job], *, losses: int) -> int:
    ids = locked_ids(jobs)
    Job.objects.filter(parent__in=ids).delete()
    return Job.objects.filter(pk__in=ids).update(
        state=Job.State.QUEUED,
        attempt=F("attempt") + 1,
        losses=losses,
        sent=None,
        finished=None,
        step="",
        progress=0.0,
        message="",
    )
