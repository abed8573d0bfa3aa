"""Splitting a large job between workers.

The job's handler calls `split` and returns, which frees its worker. Once every shard is done, the handler
runs again under the same attempt, sees `are_done`, and joins their `results`. Shards and their files belong
to that one attempt: a job that starts again makes new ones.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction

from classifier.models import Job, Worker
from classifier.services.background import jobs, kinds
from classifier.services.background.attempts import Attempt

FOLDER = "shards"


def are_possible(attempt: Attempt) -> bool:
    """Say whether this job may be split.

    SQLite has one writer, and a command that runs its own job may have no worker.
    """
    return connection.vendor == "postgresql" and bool(settings.REDIS_URL) and not attempt.inline


def split(attempt: Attempt, step: str, pieces: Sequence[dict[str, Any]]) -> None:
    """Make a shard for each piece, which becomes its params, and leave the job waiting for them."""
    job = attempt.job
    with attempt.fenced():
        Job.objects.bulk_create(
            Job(
                team_id=job.team_id,
                parent=job,
                kind=Job.Kind.SHARD,
                state=Job.State.WAITING,
                title=f"{job.title}, shard {number} of {len(pieces)}",
                params=piece,
            )
            for number, piece in enumerate(pieces, 1)
        )
        attempt.record(state=Job.State.WAITING, step=step, progress=0.0)
        advance(job.pk)


@transaction.atomic
def advance(parent_id: int) -> None:
    """Act on what has become of a job's shards. Anyone may call this at any time."""
    waiting = Job.objects.filter(pk=parent_id, state=Job.State.WAITING)
    parent = waiting.select_for_update(no_key=True).first()
    if parent is None:
        return
    shards = list(parent.shards.order_by("pk"))
    stopped = [shard for shard in shards if shard.can_retry]
    left = [shard for shard in shards if shard.is_active]
    if stopped:
        jobs.stop(waiting, Job.State(stopped[0].state), stopped[0].message)
    elif left:
        waiting.update(progress=1 - len(left) / len(shards))
        release(left)
    else:
        waiting.update(state=Job.State.QUEUED, sent=None, progress=1.0)
        jobs.send_after_commit(parent)


def release(left: Sequence[Job]) -> None:
    """Queue one shard for each worker, so that a job started later waits for one shard at most."""
    held = [shard for shard in left if shard.state == Job.State.WAITING]
    workers = max(Worker.objects.alive().count(), 1)
    under_way = len(left) - len(held)
    room = max(workers - under_way, 0)
    for shard in held[:room]:
        Job.objects.filter(pk=shard.pk, state=Job.State.WAITING).update(state=Job.State.QUEUED)
        jobs.send_after_commit(shard)


def run(attempt: Attempt) -> None:
    """Do one shard, and store its result for the job to join."""
    shard = attempt.job
    assert shard.parent
    handler = kinds.job_kind(shard.parent.kind).shard_handler
    assert handler
    result = handler(attempt, shard.parent)
    store(shard.parent, _result_name(shard), result)
    attempt.finish("Done.")


# Its params are for the shard handler of the job that it is part of.
SHARD = kinds.JobKind(Job.Kind.SHARD, kinds.NoParams, run)


def are_done(job: Job) -> bool:
    """Say whether a running job is back to join its shards, as it runs again only once all are done."""
    return job.shards.exists()


def results(attempt: Attempt, step: str) -> Iterator[bytes]:
    """Yield the shards' results in the order of the pieces."""
    shards = list(attempt.job.shards.order_by("pk"))
    for done, shard in enumerate(shards):
        attempt.progress(step, done, len(shards))
        yield load(attempt.job, _result_name(shard))


def _result_name(shard: Job) -> str:
    return f"result-{shard.pk}-{shard.attempt}"


def prefix(job: Job) -> str:
    """Give the start of the name of each file of a job's present attempt."""
    return f"{job.pk}-{job.attempt}-"


def store(job: Job, name: str, content: bytes) -> None:
    """Keep bytes for the job's shards, or for its join."""
    path = f"{FOLDER}/{prefix(job)}{name}"
    default_storage.delete(path)  # a restore can bring a job's id round again
    default_storage.save(path, ContentFile(content))


def load(job: Job, name: str) -> bytes:
    """Read what `store` kept."""
    with default_storage.open(f"{FOLDER}/{prefix(job)}{name}") as file:
        return file.read()


def remove_unused_files() -> None:
    """Delete the files of attempts that have ended."""
    try:
        _, names = default_storage.listdir(FOLDER)
    except FileNotFoundError:
        return
    # Read after the listing, so that a job which begins meanwhile keeps its files.
    in_use = tuple(prefix(job) for job in Job.objects.active().filter(parent=None).only("attempt"))
    for name in names:
        if not name.startswith(in_use):
            default_storage.delete(f"{FOLDER}/{name}")
