"""The released pieces of `serve` and `worker`."""

import os
import sys
import time
from contextlib import suppress
from typing import Any

from django.conf import settings

from classifier.services.background import heartbeats
from nbsite import children


class Child(children.Child):
    """One worker, started at once."""

    def __init__(self) -> None:
        super().__init__("Worker", ["nbsite", "worker", "--exit-with-parent"], grace=0)
        self.name = heartbeats.worker_name(self.process.pid)

    def listen(self) -> None:
        """Note the worker's signs of life, until it ends."""
        self._listen()

    def has_ended(self) -> bool:
        """Say whether the worker has ended. Ask once a second: a frozen one is killed."""
        self.kill_if_frozen(settings.JOB_TIMEOUT)
        return self.process.poll() is not None


def exit_when_input_closes() -> None:
    """Wait until standard input closes, and end this process."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def show_life() -> None:
    """Keep writing to standard output, until nothing reads it."""
    with suppress(BrokenPipeError):
        while os.write(sys.stdout.fileno(), b"."):
            time.sleep(children.SIGN_OF_LIFE_SECONDS)


def proxy_options() -> dict[str, Any]:
    """The settings about a proxy, as options for a Waitress server of the program's own."""
    options: dict[str, Any] = {"url_scheme": "https" if settings.HTTPS else "http"}
    if settings.TRUSTED_PROXY:
        options["trusted_proxy"] = settings.TRUSTED_PROXY
        options["trusted_proxy_count"] = settings.PROXY_COUNT
        options["trusted_proxy_headers"] = "x-forwarded-for x-forwarded-proto"
    return options
