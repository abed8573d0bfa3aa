"""Celery's side of a job."""

import functools
import logging
import threading
from typing import Any

from celery import signals
from django.db import Error, close_old_connections

from classifier.services.background import broker, heartbeats, runner
from nbsite.celery import app

log = logging.getLogger(__name__)


@app.task(name=broker.TASK)
def run_job(job_id: int, attempt: int) -> None:
    close_old_connections()
    try:
        runner.run_with_heartbeat(job_id, attempt)
    except Error as error:
        log.warning("Job %s is left to the sweep, as the database failed: %s", job_id, type(error).__name__)


@signals.setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """Celery sets up logging of its own unless this signal has a receiver."""


@signals.worker_ready.connect
def announce_worker(**_: Any) -> None:
    beat = functools.partial(heartbeats.mark_alive, heartbeats.worker_name())
    log.info("Worker %s is ready", heartbeats.worker_name())
    heartbeats.start(beat, stop=threading.Event(), at_once=True)
