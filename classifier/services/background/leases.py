"""Giving a row to one worker at a time. The lease of a worker that dies runs out after the jobs' timeout."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from classifier.services.background import heartbeats


def is_free() -> Q:
    """Match the rows that no living worker holds."""
    long_ago = timezone.now() - timedelta(seconds=settings.JOB_TIMEOUT)
    return Q(lease_renewed=None) | Q(lease_renewed__lt=long_ago)


@contextmanager
def held(row: QuerySet) -> Iterator[bool]:
    """Hold a `Leased` row for the length of the block. Yields False if it is gone, or another holds it."""
    holder = uuid.uuid4().hex
    # Not row.filter(…): with a join, PostgreSQL would not test the lease again after waiting for a rival.
    free = row.model.objects.filter(is_free(), pk__in=row.values("pk"))
    if not free.update(lease_holder=holder, lease_renewed=timezone.now()):
        yield False
        return
    ours = row.model.objects.filter(lease_holder=holder)
    try:
        with heartbeats.beating(lambda: ours.update(lease_renewed=timezone.now())):
            yield True
    finally:
        ours.update(lease_holder="", lease_renewed=None)
