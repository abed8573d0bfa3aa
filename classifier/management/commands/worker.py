import os
import sys
import warnings
from argparse import SUPPRESS, ArgumentParser
from contextlib import suppress
from typing import Any

from celery.exceptions import SecurityWarning
from django.db import Error

from classifier.management.base import PlainCommand
from classifier.management.workers import Workers
from classifier.models import Lane
from classifier.services.background import broker, heartbeats, kinds
from classifier.services.operations import installation, sweep
from nbsite import children
from nbsite.celery import app

QUICK_THREADS = 16
POOLS = {
    # Solo, because Polars keeps a thread pool that would not survive a fork.
    Lane.MAIN: ["--pool=solo", "--concurrency=1"],
    Lane.QUICK: ["--pool=threads", f"--concurrency={QUICK_THREADS}"],
}


class Command(PlainCommand):
    help = "Run a Celery worker, which does one long job at a time and quick work beside it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--lane", choices=Lane.values, help="do only long jobs, or only quick work")
        parser.add_argument("--exit-with-parent", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, exit_with_parent: bool, lane: str | None = None, **options: Any) -> None:
        if exit_with_parent:
            children.report_to_parent(sys.stdout)
        installation.migrate()
        broker.prepare()
        if lane:
            _consume(Lane(lane))
            return
        # In a process of its own, so that a training neither starves it nor takes it down.
        with Workers(0, quick=1):
            _consume(Lane.MAIN)


def _consume(lane: Lane) -> None:
    """Do one lane's work until a signal says to stop."""
    kinds.load_declarations()
    os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
    warnings.filterwarnings("ignore", category=SecurityWarning)  # advice on options that are not ours
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    try:
        app.worker_main(["--quiet", "worker", f"--queues={broker.QUEUES[lane]}", *POOLS[lane], *quiet])
    finally:
        with suppress(Error):
            sweep.forget_worker(heartbeats.worker_name(), on_purpose=True)
