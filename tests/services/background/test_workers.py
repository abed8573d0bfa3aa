"""A real `worker`, started with no flags, on SQLite and the embedded broker."""

import contextlib
import sqlite3
import time

import pytest

from tests.promises.trials import Trial
from tests.support.servers import wait_for

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]

SEND = """
from classifier.services.background import broker
for name in ("slow-1", "slow-2", "slow-3", "brief"):
    broker.send_quick_task("touch", [name])
"""


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("workers")) as trial:
        trial.open("--workers", 0)
        trial.worker = trial.start("worker")
        yield trial


def hold_a_training(trial, name):
    trial.trap("train", "Reading the examples")
    return trial.ada.train("movies", name), trial.caught()


def test_quick_work_waits_neither_for_a_training_nor_for_other_quick_work(trial):
    job, worker = hold_a_training(trial, "long")
    trial.python(SEND)
    wait_for(lambda: len(list(trial.traps.glob("slow-*"))) == 3 and (trial.traps / "brief").exists(), "tasks")
    for file in trial.traps.glob("slow-*"):
        file.unlink()
    worker.release()
    trial.done(job)


def test_a_training_outlasts_a_lock_that_is_held_for_longer_than_its_timeout(trial):
    job, worker = hold_a_training(trial, "locked out")
    with contextlib.closing(sqlite3.connect(trial.folder / "data" / "clearbayes.sqlite3", 60)) as database:
        database.execute("BEGIN IMMEDIATE")
        time.sleep(2 * int(trial.env["CLEARBAYES_JOB_TIMEOUT"]))
        assert trial.ada.get("/healthz").ok
    worker.release()
    trial.done(job)
    assert trial.attempts(job) == 1
    assert "lost its worker" not in trial.logs()


def test_after_sigterm_the_worker_finishes_its_job_and_starts_no_other(trial):
    """It stops the worker, so it comes last."""
    job, worker = hold_a_training(trial, "in hand")
    waiting = trial.ada.train("movies", "waiting")
    trial.worker.terminate()
    wait_for(lambda: "Warm shutdown" in trial.logs(), "the signal")
    worker.release()
    assert trial.worker.wait(120) == 0
    trial.done(job)
    assert trial.ada.job(waiting)["state"] == "queued"
    wait_for(lambda: not trial.ada.get("/healthz").json()["quick_workers"], "the quick worker to end too")
    trial.start("worker", "--lane", "main")
    trial.done(waiting)
    assert trial.attempts(waiting) == 1
