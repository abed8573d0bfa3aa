import os
import sys
import threading
import time
import warnings
from argparse import SUPPRESS, ArgumentParser
from contextlib import suppress
from typing import Any

from celery.exceptions import SecurityWarning
from django.db import Error

from classifier.management.base import PlainCommand
from classifier.services.background import broker, heartbeats
from classifier.services.operations import installation, sweep
from nbsite.celery import app


class Command(PlainCommand):
    help = "Run one Celery worker, which does one job at a time."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--exit-with-parent", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, exit_with_parent: bool, **options: Any) -> None:
        if exit_with_parent:
            threading.Thread(target=exit_when_input_closes, daemon=True).start()
            threading.Thread(target=show_life, daemon=True).start()
        installation.migrate()
        broker.prepare()
        # Solo, because Polars keeps a thread pool that would not survive a fork.
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
        warnings.filterwarnings("ignore", category=SecurityWarning)  # advice on options that are not ours
        try:
            app.worker_main(["--quiet", "worker", "--pool=solo", "--concurrency=1", *quiet])
        finally:
            with suppress(Error):
                sweep.forget_worker(heartbeats.worker_name(), on_purpose=True)


def exit_when_input_closes() -> None:
    """The parent holds the other end of this pipe, so it closes however the parent dies."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def show_life() -> None:
    with suppress(BrokenPipeError):
        while os.write(sys.stdout.fileno(), b"."):
            time.sleep(0.5)
