"""A pipe from child processes to their parent, by which each notices when the other is lost."""

import logging
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from subprocess import Popen
from typing import TextIO

REPORT_SECONDS = 0.25
PIPE_BYTES = 65_536

log = logging.getLogger(__name__)


def report_to_parent(pipe: Connection | TextIO) -> None:
    """In a child: keep writing its id to a `Watchdog`'s pipe, and exit when the parent has died."""

    def report() -> None:
        with suppress(BrokenPipeError):
            while os.write(pipe.fileno(), b" %d " % os.getpid()):
                time.sleep(REPORT_SECONDS)
        os._exit(0)

    threading.Thread(target=report, daemon=True).start()


class Watchdog:
    """Kills a child that has stopped reporting for `patience` seconds, as it may hold SQLite's write lock."""

    def __init__(
        self, title: str, children: Callable[[], Iterable[BaseProcess | Popen[bytes]]], *, patience: int
    ) -> None:
        self.title = title
        self.children = children
        self.patience = patience
        self.reports, self.pipe = multiprocessing.Pipe(duplex=False)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        # Counted in looks and not by the clock, so that a parent which was itself paused blames nobody.
        silent_looks: dict[object, int] = {}
        while True:
            time.sleep(1)
            heard = os.read(self.reports.fileno(), PIPE_BYTES).split() if self.reports.poll() else []
            for child in self.children():
                if str(child.pid).encode() in heard:
                    silent_looks[child] = 0
                elif child in silent_looks:
                    silent_looks[child] += 1
                if silent_looks.get(child) == self.patience:
                    log.warning("%s %s is frozen", self.title, child.pid)
                    child.kill()
