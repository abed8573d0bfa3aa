"""A database that is locked or away is not the worker's fault."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from classifier.models import Job
from classifier.services.background import attempts, broker, runner
from classifier.services.classifiers import training
from classifier.services.operations import sweep


@pytest.fixture
def job(movies, monkeypatch):
    monkeypatch.setattr(broker, "send", lambda *_: True)
    return training.start(movies, user=None, send=False)


@pytest.fixture
def watch(monkeypatch):
    """`watch(seconds)` lets that long pass, then has the sweep look."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(sweep, "time", SimpleNamespace(monotonic=lambda: clock.now))
    watch = sweep.Watch()

    def look_after(seconds):
        clock.now += seconds
        watch.look()

    look_after(sweep.GRACE_SECONDS)
    return look_after


def fall_silent(job, seconds):
    runner.claim(job.pk, job.attempt)
    Job.objects.filter(pk=job.pk).update(heartbeat=timezone.now() - timedelta(seconds=seconds))


def attempt_of(job):
    job.refresh_from_db()
    return job.attempt


def test_a_silent_job_is_taken_back_while_the_database_is_well(job, watch):
    fall_silent(job, 70)
    watch(1.5)
    assert attempt_of(job) == 2


def test_after_an_outage_a_worker_has_time_to_be_heard(job, watch):
    fall_silent(job, 70)
    watch(70)
    watch(1.5)
    assert attempt_of(job) == 1
    fall_silent(job, 0)
    watch(sweep.GRACE_SECONDS)
    assert attempt_of(job) == 1


def test_a_worker_that_stays_silent_after_an_outage_still_loses_its_job(job, watch):
    fall_silent(job, 70)
    watch(70)
    watch(sweep.GRACE_SECONDS)
    assert attempt_of(job) == 2


@pytest.mark.django_db(transaction=True)
def test_a_job_waits_out_a_lock_at_each_step_and_keeps_its_attempt(job, monkeypatch):
    monkeypatch.setattr(attempts, "SECONDS_BETWEEN_TRIES", 0)
    claimed = runner.claim(job.pk, job.attempt)
    tries = []

    def refuse_every_other_try(execute, sql, *rest):
        is_first_write = sql.startswith('UPDATE "classifier_job"') and not connection.in_atomic_block
        if is_first_write or sql.startswith(("BEGIN", "SELECT set_config")):
            tries.append(sql)
            if len(tries) % 2:
                raise OperationalError("database is locked")
        return execute(sql, *rest)

    with connection.execute_wrapper(refuse_every_other_try):
        training.run(attempts.Attempt(claimed))
    assert len(tries) > 4
    assert (attempt_of(job), job.state) == (1, "done")
