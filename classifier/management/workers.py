"""The worker processes that `serve` and `worker` start, watch and stop."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Self

from django.conf import settings
from django.db import Error

from classifier.models import Lane
from classifier.services.background import heartbeats
from classifier.services.operations import sweep

QUICK_GRACE_SECONDS = 5

log = logging.getLogger(__name__)


class Child:
    """One worker. It writes to its standard output every second, and ends when its standard input closes."""

    def __init__(self, lane: Lane = Lane.MAIN) -> None:
        self.lane = lane
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "nbsite", "worker", "--lane", lane, "--exit-with-parent"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # It keeps this folder, so that a relative path in a setting means the same.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for `serve`, which then stops its workers
        )
        self.name = heartbeats.worker_name(self.process.pid)
        self.missed: int | None = None
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        assert self.process.stdout
        while os.read(self.process.stdout.fileno(), 1024):
            self.missed = 0

    def has_ended(self) -> bool:
        """Ask once a second. A frozen worker is killed, since it may hold SQLite's one write lock."""
        if self.missed is not None:
            self.missed += 1
            if self.missed > settings.JOB_TIMEOUT:
                log.warning("Worker %s is frozen", self.name)
                self.kill()
        return self.process.poll() is not None

    def stop(self) -> None:
        """End the worker. Quick work gets a moment to finish, or a delivery might be made twice."""
        if self.lane == Lane.QUICK:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(QUICK_GRACE_SECONDS)
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Workers:
    def __init__(self, count: int, quick: int = 0) -> None:
        self.wanted = {Lane.MAIN: count, Lane.QUICK: quick}
        self.children: list[Child] = []
        self.stop = threading.Event()
        self.changing = threading.Lock()

    def __enter__(self) -> Self:
        heartbeats.start(self.replenish, stop=self.stop, at_once=True, seconds=1)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        with self.changing:
            for child in self.children:
                child.stop()
        # A job that is cut short has published nothing, and starts again with the next worker.
        with suppress(Error):
            for child in self.children:
                sweep.forget_worker(child.name, on_purpose=True)

    def replenish(self) -> None:
        with self.changing:
            if self.stop.is_set():
                return
            ended = [child for child in self.children if child.has_ended()]
            self.children = [child for child in self.children if child not in ended]
            for lane, wanted in self.wanted.items():
                running = [child for child in self.children if child.lane == lane]
                self.children += [Child(lane) for _ in range(wanted - len(running))]
        for child in ended:
            log.warning(
                "Worker %s ended with status %s, and was replaced", child.name, child.process.returncode
            )
            sweep.forget_worker(child.name, on_purpose=False)
