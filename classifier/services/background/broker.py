"""Telling workers about jobs, through Redis or the embedded broker."""

import logging

from django.conf import settings
from django.utils import timezone
from filelock import FileLock
from kombu.exceptions import ChannelError, OperationalError
from redis import RedisError
from sqlalchemy.exc import SQLAlchemyError

from classifier.models import Job
from nbsite.celery import app

TASK = "clearbayes.run_job"
TROUBLE = (OperationalError, RedisError, SQLAlchemyError, OSError)

log = logging.getLogger(__name__)


def send(job_id: int, attempt: int) -> bool:
    """With the broker down, the job stays queued and the sweep sends it later."""
    try:
        app.send_task(TASK, args=[job_id, attempt])
    except TROUBLE as error:
        log.warning("Job %s waits for the broker (see REDIS_URL): %s", job_id, type(error).__name__)
        return False
    Job.objects.filter(pk=job_id, attempt=attempt).update(sent=timezone.now())
    return True


def depth() -> int | None:
    """How many messages wait for a worker. None if the broker does not answer."""
    try:
        with app.connection_for_write() as connection:
            channel = connection.ensure_connection(max_retries=0).default_channel
            return channel.queue_declare(settings.CELERY_TASK_DEFAULT_QUEUE, passive=True).message_count
    except ChannelError:  # Redis keeps no empty queue
        return 0
    except TROUBLE:
        return None


def prepare() -> None:
    """Set the embedded broker up one process at a time: they would race to make its queue."""
    if settings.REDIS_URL:
        if depth() is None:
            log.warning("Redis is not answering, or refuses us (see REDIS_URL). Jobs will wait for it.")
        return
    with FileLock(settings.DATA_DIR / "broker.lock"), app.connection_for_write() as connection:
        type(connection.transport).polling_interval = 0.1
        app.amqp.queues[settings.CELERY_TASK_DEFAULT_QUEUE](connection.default_channel).declare()


def prune() -> None:
    """The embedded broker only hides the messages that it has delivered."""
    if settings.REDIS_URL:
        return
    with app.connection_for_write() as connection:
        channel = connection.default_channel
        channel.session.query(channel.message_cls).filter_by(visible=False).delete()
        channel.session.commit()
