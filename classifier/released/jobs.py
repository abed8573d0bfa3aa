"""`jobs.unsent()`, for programs that do not pass `send=False`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.utils import timezone

from classifier.models import Job
from classifier.services.background import jobs

_is_unsent = ContextVar("is_unsent", default=False)
_send_after_commit = jobs.send_after_commit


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
