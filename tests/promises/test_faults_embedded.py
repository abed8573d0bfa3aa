"""Faults on SQLite and the embedded broker, with the one worker that `serve` runs."""

import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.promises.trials import LEFTOVERS, PEOPLE, Trial, rows
from tests.support.servers import wait_for
from tests.support.visitors import Visitor, hidden

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("embedded")) as trial:
        trial.open().imported("small", 300)
        yield trial


@pytest.fixture
def trial(running):
    with running.watched():
        yield running


def is_running(pid):
    """An orphan that has ended may stay a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_an_import_whose_worker_is_killed_is_unseen_and_then_done_once(trial):
    dataset = trial.imported("growing", 10)
    trial.trap("import", "Importing examples")
    job = trial.ada.import_file("ours", "growing", rows(12_000), dataset)
    worker = trial.caught()
    assert trial.numbers("growing")[0] > 10
    assert trial.ada.api("GET", "/datasets/growing/examples").json()["examples"][-1]["number"] == 10
    worker.kill()
    trial.done(job)
    assert trial.numbers("growing") == (12_010, 12_010)


def test_a_training_whose_worker_is_killed_makes_one_version(trial):
    trial.trap("train", "writing")
    job = trial.ada.train("small", "killed")
    worker = trial.caught()
    assert "killed" not in trial.names("models")
    worker.kill()
    trial.done(job)
    assert trial.versions("killed") == [1]
    assert f"Job {job} (train), attempt 2, started" in trial.logs()
    wait_for(lambda: f"Job {job} (train), attempt 2, finished" in trial.logs(), "the log")


def test_a_worker_that_freezes_holding_the_write_lock_is_replaced(trial):
    trial.trap("train", "writing")
    job = trial.ada.train("small", "frozen")
    worker = trial.caught()
    worker.freeze()
    trial.done(job)
    assert trial.versions("frozen") == [1]
    assert not is_running(worker.pid)


def test_a_job_that_kills_its_worker_every_time_fails_and_can_be_retried(trial):
    trial.trap("train", "Storing the word counts")
    job = trial.ada.train("small", "poison")
    for left in (2, 1, 0):
        worker = trial.caught()
        if left:
            trial.trap("train", "Storing the word counts")
        worker.kill()
    assert "stopped 3 times" in trial.failed(job)
    assert "poison" not in trial.names("models")
    trial.done(trial.retry(job))
    assert trial.versions("poison") == [1]


def test_an_import_with_no_space_fails_with_the_reason_and_can_be_retried(trial):
    trial.trap("import", "Reading the file")
    job = trial.ada.import_file("ours", "no room", rows(60_000))
    worker = trial.caught()
    largest = max(file.stat().st_size for file in (trial.folder / "data").glob("*.sqlite3*"))
    _, most = resource.prlimit(worker.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (largest + 500_000, most))
    worker.release()
    assert "no space left" in trial.failed(job)
    assert "no room" not in trial.names("datasets")
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (most, most))
    trial.done(trial.retry(job))
    assert trial.numbers("no room") == (60_000, 60_000)


def test_a_dataset_deleted_while_it_trains_leaves_nothing(trial):
    dataset = trial.imported("doomed", 300)
    trial.trap("train", "Storing the word counts")
    job = trial.ada.train("doomed", "doomed")
    worker = trial.caught()
    trial.ada.post(f"/datasets/{dataset}/settings/delete/", {"name": "doomed"})
    worker.release()
    assert "was deleted" in trial.failed(job, offers_retry=False)
    assert "deleted" in trial.failed(trial.retry(job), offers_retry=False)  # as from an older page
    wait_for(lambda: not trial.id_of("dataset", "doomed") and not trial.id_of("classifier", "doomed"))


def test_five_people_lose_no_label_during_a_large_import_into_their_dataset(trial):
    dataset = trial.imported("shared", 10)
    trial.done(trial.ada.import_file("ours", "shared", rows(5_000, labelled=False), dataset))
    people = {name: Visitor(trial.address, trial.token).sign_in(name) for name in PEOPLE}
    queue = f"/datasets/{dataset}/labelling/"

    def label(name):
        page, given = people[name].post(queue), []
        while not given or people[name].job(job)["state"] in ("queued", "running"):
            if not (seen := hidden(page, "seen")):
                break
            page = people[name].post(queue, {"seen": seen, "typed": name})
            assert page.status_code == 200
            assert 'role="alert">' not in page.text
            given.append(seen)
        return name, len(given)

    job = trial.ada.import_file("ours", "shared", rows(200_000), dataset)
    with ThreadPoolExecutor(5) as pool:
        given = dict(pool.map(label, PEOPLE))
    trial.done(job)
    live = f"FROM classifier_example WHERE dataset_id = {dataset} AND retired IS NULL"
    assert (
        dict(trial.sql(f"SELECT label, COUNT(*) {live} AND label NOT LIKE 'secret%' GROUP BY label")) == given
    )
    assert trial.one(f"SELECT COUNT(*) {live}") == 205_010
    assert "locked" not in trial.logs()


@pytest.mark.parametrize("name", ["killed", "interrupted"])
def test_serve_leaves_no_stray_worker_and_finishes_the_job_when_started_again(running, name):
    running.trap("train", "Storing the word counts")
    job = running.ada.train("small", f"serve {name}")
    worker = running.caught()
    if name == "killed":
        os.kill(running.server.pid, 9)
        running.server.wait()
    else:
        assert running.interrupt() == 0
    wait_for(lambda: not is_running(worker.pid), "the worker to end")
    worker.release()
    running.serve(port=running.address.rpartition(":")[2])
    running.done(job)
    assert running.versions(f"serve {name}") == [1]
    wait_for(lambda: not running.sql(LEFTOVERS), "what was half made to go")


def test_an_erasure_whose_worker_is_killed_while_it_retrains_still_finishes(trial):
    trial.done(
        trial.ada.import_file("ours", "people", rows(30) + b"private1 zebedee quillfeather,secret0\r\n")
    )
    trial.done(trial.ada.train("people", "people"))
    trial.trap("train", "writing")
    trial.ada.post("/teams/ours/erase/confirm/", {"phrase": "Zebedee"})
    trial.caught().kill()
    trial.done(trial.one("SELECT job_id FROM classifier_erasure"))
    assert trial.versions("people") == [1, 2]
    assert trial.ada.api("POST", "/models/people/classify", {"text": "private1"}).json()["version"] == 2
    grep = subprocess.run(["grep", "-rli", "quillfeather", trial.folder / "data"], capture_output=True)
    assert (grep.returncode, grep.stdout) == (1, b"")
