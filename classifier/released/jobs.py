"""The released tables of jobs' handlers, and `jobs.unsent()` for programs that do not pass `send=False`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any

from django.utils import timezone

from classifier.models import Job
from classifier.services.background import jobs, kinds

_is_unsent = ContextVar("is_unsent", default=False)
_send_after_commit = jobs.send_after_commit


def _path_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


# Neither can be changed: a new kind of job is declared as a `kinds.JobKind`.
_KINDS = [kinds.job_kind(name) for name in Job.Kind]
HANDLERS = MappingProxyType({kind.name: _path_of(kind.handler) for kind in _KINDS})
SHARD_HANDLERS = MappingProxyType(
    {kind.name: _path_of(kind.shard_handler) for kind in _KINDS if kind.shard_handler}
)


@contextmanager
def unsent() -> Iterator[None]:
    """Tell no worker of the jobs that are started in here, because the caller will run them itself."""
    jobs.send_after_commit = _send_unless_unsent
    token = _is_unsent.set(True)
    try:
        yield
    finally:
        _is_unsent.reset(token)


def _send_unless_unsent(job: Job) -> None:
    if not _is_unsent.get():
        _send_after_commit(job)
        return
    job.sent = timezone.now()
    job.save(update_fields=["sent"])
