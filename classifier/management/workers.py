"""The worker processes that `serve` and `worker` start, watch and stop."""

import functools
from contextlib import suppress

from django.conf import settings
from django.db import Error, connection

from classifier.models import Lane
from classifier.services.background import heartbeats
from classifier.services.operations import sweep
from nbsite import children

# A job that is cut short has published nothing, and starts again with the next worker. Quick work gets a
# moment to finish, or a delivery might be made twice.
GRACE_SECONDS = {Lane.MAIN: 0, Lane.QUICK: 5}


class Workers(children.Supervisor):
    """`count` workers of the main lane and `quick` of the quick one."""

    def __init__(self, count: int, quick: int = 0) -> None:
        lanes = [Lane.MAIN] * count + [Lane.QUICK] * quick
        super().__init__([functools.partial(_start, lane) for lane in lanes], patience=settings.JOB_TIMEOUT)

    def after_end(self, child: children.Child, *, on_purpose: bool) -> None:
        """Queue the worker's job again at once. If the database is away, the sweep will."""
        with suppress(Error):
            sweep.forget_worker(heartbeats.worker_name(child.process.pid), on_purpose=on_purpose)
        connection.close()


def _start(lane: Lane) -> children.Child:
    arguments = ["nbsite", "worker", "--lane", lane.value, "--exit-with-parent"]
    return children.Child("Worker", arguments, grace=GRACE_SECONDS[lane])
