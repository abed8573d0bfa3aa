"""Processes that a parent starts, watches, replaces and stops.

A child writes to its standard output twice a second, and ends when its standard input closes.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

SIGN_OF_LIFE_SECONDS = 0.5
WATCH_SECONDS = 1

log = logging.getLogger(__name__)


def exit_with_parent() -> None:
    """In a child: end as soon as the parent does, however it dies, since that closes its end of the pipe."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def show_life() -> None:
    """In a child: keep telling the parent that this process has started and is not frozen."""

    def write() -> None:
        with suppress(BrokenPipeError):
            while os.write(sys.stdout.fileno(), b"."):
                time.sleep(SIGN_OF_LIFE_SECONDS)

    threading.Thread(target=write, daemon=True).start()


class Child:
    """`python -m MODULE ARGUMENTS`, as its parent sees it. After SIGTERM it has `grace` seconds to end."""

    def __init__(
        self, title: str, arguments: Sequence[str], *, grace: float, shared: Sequence[int] = ()
    ) -> None:
        self.title = title
        self.grace = grace
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=shared,
            # It keeps this folder, so that a relative path in a setting means the same.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent, which then stops its children
        )
        # Counted in looks and not in seconds, so that a parent which was itself paused blames nobody.
        self.silent_looks: int | None = None
        self.started_or_ended = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        while os.read(self.process.stdout.fileno(), 1024):
            self.silent_looks = 0
            self.started_or_ended.set()
        self.started_or_ended.set()

    def wait_until_started(self) -> bool:
        """Wait for the first sign of life. Gives False if the process ended without one."""
        self.started_or_ended.wait()
        return self.silent_looks is not None

    def kill_if_frozen(self, patience: int) -> None:
        """Take one look. A frozen process is killed, since it may hold SQLite's one write lock."""
        if self.silent_looks is None:
            return
        self.silent_looks += 1
        if self.silent_looks > patience:
            log.warning("%s %s is frozen", self.title, self.process.pid)
            self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Supervisor:
    """Keeps one child of each of the `starters` running, from `with` until the block ends.

    `patience` is the seconds of silence that make a child frozen.
    """

    def __init__(self, starters: Sequence[Callable[[], Child]], *, patience: int) -> None:
        self.starters = starters
        self.patience = patience
        self.children: list[Child] = []
        self.stopping = threading.Event()
        self.changing = threading.Lock()

    def __enter__(self) -> Self:
        self.replenish()
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        with self.changing:
            began = time.monotonic()
            for child in self.children:
                child.process.terminate()
            for child in sorted(self.children, key=lambda child: child.grace):
                with suppress(subprocess.TimeoutExpired):
                    child.process.wait(began + child.grace - time.monotonic())
                child.kill()
        for child in self.children:
            self.after_end(child, on_purpose=True)

    def replenish(self) -> None:
        """Start the children that have not been started, and replace any that has ended or is frozen."""
        with self.changing:
            if not self.stopping.is_set():
                self.children += [start() for start in self.starters[len(self.children) :]]
        for child in self._replace_ended():
            self.after_end(child, on_purpose=False)

    def after_end(self, child: Child, *, on_purpose: bool) -> None:
        """For a subclass that has something to clear up."""

    def _watch(self) -> None:
        while not self.stopping.wait(WATCH_SECONDS):
            try:
                self.replenish()
            except OSError as error:
                log.warning("A process could not be started, and will be tried again: %s", error.strerror)

    def _replace_ended(self) -> list[Child]:
        ended = []
        with self.changing:
            for place, child in enumerate(self.children):
                child.kill_if_frozen(self.patience)
                status = child.process.poll()
                if status is not None and not self.stopping.is_set():
                    self.children[place] = self.starters[place]()
                    log.warning(
                        "%s %s ended with status %s, and was replaced", child.title, child.process.pid, status
                    )
                    ended.append(child)
        return ended
