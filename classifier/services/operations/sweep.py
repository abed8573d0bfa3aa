"""Finding jobs that were lost. It runs outside the workers, since they are what it watches."""

import logging
import threading
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from classifier.models import Job, Lane, Worker
from classifier.services.background import attempts, broker, heartbeats, jobs, schedule, shards
from classifier.services.operations import timetable

LOST = f"Its worker stopped {jobs.MAX_LOSSES} times while running it, perhaps for want of memory."

log = logging.getLogger(__name__)


def start(stop: threading.Event) -> None:
    heartbeats.start(recover, stop=stop, at_once=True)
    heartbeats.start(schedule.Schedule(timetable.ENTRIES).start_what_is_due, stop=stop, seconds=1)


def recover() -> None:
    long_ago = timezone.now() - timedelta(seconds=settings.JOB_TIMEOUT)
    take_back(long_ago)
    for pk in Job.objects.filter(state=Job.State.WAITING, parent=None).values_list("pk", flat=True):
        shards.advance(pk)
    for lane in Lane:
        for job in undelivered(long_ago, lane):
            if not broker.send(job.pk, job.attempt, lane):
                return


def take_back(long_ago: datetime) -> None:
    silent = Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=long_ago)
    for job in silent:
        log.warning("Job %s lost its worker, %s, during attempt %s", job.pk, job.worker, job.attempt)
        attempts.break_fence(job)
        jobs.lose(silent.filter(pk=job.pk, attempt=job.attempt), LOST)


def undelivered(long_ago: datetime, lane: str = Lane.MAIN) -> list[Job]:
    """Jobs never sent, and as many of the longest waiting as the broker is short of messages.

    So the broker never holds more copies than there are jobs, however long they wait.
    """
    queued = Job.objects.due().filter(lane=lane).only("attempt")
    overdue = queued.filter(sent__lt=long_ago).order_by("sent")
    missing = 0
    if overdue.exists() and (depth := broker.depth(lane)) is not None:
        missing = max(queued.exclude(sent=None).count() - depth, 0)
    return [*overdue[:missing], *queued.filter(sent=None).order_by("pk")]


def forget_worker(name: str, *, on_purpose: bool) -> None:
    """This worker is known to have ended, so its job need not wait for the timeout."""
    running = Job.objects.filter(state=Job.State.RUNNING, worker=name)
    if on_purpose:
        jobs.requeue(running, losses=0)
    else:
        jobs.lose(running, LOST)
    Worker.objects.filter(name=name).delete()
