"""The worker processes that `serve` and `worker` start, replace and stop."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Self

from django.conf import settings
from django.db import Error, connection

from classifier.models import Lane
from classifier.services.background import heartbeats
from classifier.services.operations import sweep
from nbsite import children

# A job that is cut short has published nothing, and starts again with the next worker. Quick work gets a
# moment to finish, or a delivery might be made twice.
GRACE_SECONDS = {Lane.MAIN: 0, Lane.QUICK: 5}
LOOK_SECONDS = 1

log = logging.getLogger(__name__)


class Workers:
    """Keeps `count` workers of the main lane and `quick` of the quick one running, within a `with` block."""

    def __init__(self, count: int, quick: int = 0) -> None:
        lanes = [Lane.MAIN] * count + [Lane.QUICK] * quick
        self.keepers = [threading.Thread(target=self._keep, args=[lane], daemon=True) for lane in lanes]
        self.running: set[subprocess.Popen[bytes]] = set()
        self.stopping = threading.Event()
        self.watchdog = children.Watchdog("Worker", self.running.copy, patience=settings.JOB_TIMEOUT)

    def __enter__(self) -> Self:
        for keeper in self.keepers:
            keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        for keeper in self.keepers:
            keeper.join()

    def _keep(self, lane: Lane) -> None:
        while not self.stopping.is_set():
            try:
                self._run(lane)
            except OSError as error:
                log.warning("A worker could not be started, and will be tried again: %s", error.strerror)
                self.stopping.wait(LOOK_SECONDS)

    def _run(self, lane: Lane) -> None:
        """Start one worker, and return when it has ended or has been stopped."""
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "nbsite", "worker", "--lane", lane.value, "--exit-with-parent"],
            stdin=subprocess.DEVNULL,
            stdout=self.watchdog.pipe.fileno(),
            # It keeps this folder, so that a relative path in a setting means the same.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent, which then stops its workers
        )
        self.running.add(process)
        while process.poll() is None and not self.stopping.is_set():
            self.stopping.wait(LOOK_SECONDS)
        on_purpose = process.returncode is None
        if on_purpose:
            _stop(process, GRACE_SECONDS[lane])
        else:
            log.warning("Worker %s ended with status %s, and is replaced", process.pid, process.returncode)
        self.running.remove(process)
        with suppress(Error):  # if the database is away, the sweep will queue the worker's job again
            sweep.forget_worker(heartbeats.worker_name(process.pid), on_purpose=on_purpose)
        connection.close()


def _stop(process: subprocess.Popen[bytes], grace: float) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(grace)
    process.kill()
    process.wait()
