"""Faults and shards on PostgreSQL and Redis. Two workers share only those and the folder of stored files."""

import resource
import signal

import pytest
import redis

from classifier.services.serving.whole_file import reading
from tests.promises.trials import Trial, rows
from tests.support import servers
from tests.support.servers import wait_for
from tests.support.sites import web_processes
from tests.support.visitors import Visitor

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]

LARGE = 3_000  # six shards


class Cluster(Trial):
    def __init__(self, folder, postgres, broker):
        self.postgres, self.redis, self.workers = postgres, broker, []
        super().__init__(
            folder,
            DATABASE_URL=postgres.new_database(),
            REDIS_URL=broker.new_database(),
            CLEARBAYES_FILES_DIR=str(folder / "files"),
            CLEARBAYES_SHARD_EXAMPLES="500",
        )

    def two_workers(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            host = self.folder / f"host{len(self.processes)}"
            self.workers.append(self.start("worker", CLEARBAYES_DATA_DIR=str(host)))
        wait_for(lambda: all("is ready" in worker.log.read_text() for worker in self.workers), "workers", 300)

    def messages(self):
        return redis.Redis.from_url(self.env["REDIS_URL"])

    def shard_attempts(self, job):
        return dict(self.sql(f"SELECT id, attempt FROM classifier_job WHERE parent_id = {job}"))

    def learnt(self, model):
        """All that a portable model holds, but for its name and origin."""
        document = self.ada.api("GET", f"/models/{model}/versions/1/download").json()
        return document["model"], document["word_counts"]

    def occupy_both_workers(self):
        held = []
        for number in range(2):
            self.trap("train", "Reading the examples")
            self.ada.train("small", f"busy {number}")
            held.append(self.caught(but=held))
        return held


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    postgres, broker = servers.Postgres(), servers.Redis()
    try:
        with Cluster(tmp_path_factory.mktemp("cluster"), postgres.start(), broker.start()) as cluster:
            cluster.open("--workers", 0).two_workers()
            cluster.imported("small", 300)
            cluster.imported("large", LARGE)
            yield cluster
    finally:
        postgres.close()
        broker.close()


@pytest.fixture
def cluster(running):
    running.two_workers()
    with running.watched() as running.allowed:
        yield running
    wait_for(lambda: not list(running.folder.glob("files/shards/*")), "the shards' files to go")


def test_a_lost_shard_is_redone_alone_and_the_model_equals_a_single_workers(cluster):
    cluster.trap("shard", "Counting words", after=2)
    job = cluster.ada.train("large", "sharded", "tuned")
    worker = cluster.caught()
    worker.kill()
    cluster.done(job)
    attempts = cluster.shard_attempts(job)
    assert attempts.pop(worker.job) == 2
    assert [cluster.attempts(job), *attempts.values()] == [1] * 6
    cluster.run("train", "large", "--name", "alone", "--team", "ours")
    assert cluster.learnt("sharded") == cluster.learnt("alone")


def test_a_file_classified_in_shards_equals_a_single_workers(cluster):
    cluster.done(cluster.ada.train("small", "for files"))
    (cluster.folder / "rows.csv").write_bytes(content := rows(reading.BATCH_ROWS + 1_000))
    job = cluster.ada.classify_file(cluster.id_of("classifier", "for files"), content)
    cluster.done(job)
    assert len(cluster.shard_attempts(job)) == 2
    cluster.run("classify", "for files", "--file", "rows.csv", "--output", "alone.csv", "--team", "ours")
    assert cluster.ada.get(f"/jobs/{job}/download/").content == (cluster.folder / "alone.csv").read_bytes()


def test_another_teams_small_job_passes_a_large_ones_shards(cluster):
    them, held = Visitor(cluster.address, cluster.their_token), []
    cluster.trap("shard", "Counting words")
    large = cluster.ada.train("large", "huge")
    held.append(cluster.caught())
    cluster.trap("shard", "Counting words")
    held.append(cluster.caught(but=held))
    small = them.train("movies", "movies")
    cluster.trap("train", "Reading the examples")
    held[1].release()
    passing = cluster.caught(but=held)
    assert passing.job == small
    assert cluster.one(f"SELECT COUNT(*) FROM classifier_job WHERE parent_id = {large} AND state = 'waiting'")
    passing.release()
    cluster.done(small, them)
    held[0].release()
    cluster.done(large)


def test_a_worker_frozen_inside_a_transaction_and_then_resumed_adds_nothing(cluster):
    cluster.trap("import", "writing")
    job = cluster.ada.import_file("ours", "frozen", rows(1_000))
    worker = cluster.caught()
    worker.freeze()
    try:
        cluster.done(job)
    finally:
        worker.resume()
    wait_for(lambda: f"Job {job} (import), attempt 1, was" in cluster.logs(), "the old attempt to end")
    assert cluster.done(job)["result"]["imported"] == 1_000
    assert cluster.numbers("frozen") == (1_000, 1_000)


def test_a_message_delivered_twice_makes_one_version(cluster):
    first, second = cluster.occupy_both_workers()
    job, messages = cluster.ada.train("small", "twice"), cluster.messages()
    message = messages.lindex("clearbayes", 0)
    messages.lpush("clearbayes", message)
    first.release()
    second.release()
    cluster.done(job)
    messages.lpush("clearbayes", message)
    cluster.done(cluster.ada.train("small", "after"))
    assert cluster.versions("twice") == [1]
    assert cluster.logs().count(f"Job {job} (train), attempt 1, started") == 1


def test_a_job_started_while_redis_is_down_runs_when_it_is_back(cluster):
    cluster.redis.stop()
    try:
        job = cluster.ada.train("small", "redis down")
        wait_for(lambda: "The broker is not answering" in cluster.ada.get(f"/jobs/{job}/").text, "the notice")
    finally:
        cluster.redis.start()
    cluster.done(job)
    assert cluster.versions("redis down") == [1]


def test_no_request_hangs_on_a_frozen_redis(cluster):
    cluster.redis.process.send_signal(signal.SIGSTOP)
    try:
        jobs = [cluster.ada.train("small", "redis frozen") for _ in range(2)]
        assert cluster.ada.get("/healthz").ok
    finally:
        cluster.redis.process.send_signal(signal.SIGCONT)
    for job in jobs:
        cluster.done(job)
    assert sorted(cluster.versions("redis frozen")) == [1, 2]


def test_a_message_lost_with_redis_is_sent_again(cluster):
    held = cluster.occupy_both_workers()
    job = cluster.ada.train("small", "redis emptied")
    assert cluster.messages().llen("clearbayes")
    cluster.redis.stop()
    cluster.redis.start()
    for worker in held:
        worker.release()
    cluster.done(job)
    assert cluster.versions("redis emptied") == [1]


def test_everything_recovers_from_a_restart_of_postgresql(cluster):
    cluster.allowed.add(503)
    cluster.trap("import", "Importing examples")
    job = cluster.ada.import_file("ours", "restarted", rows(12_000))
    worker = cluster.caught()
    cluster.postgres.stop()
    try:
        worker.release()
        page, answer = cluster.ada.get("/teams/ours/"), cluster.ada.api("GET", "/models")
        assert [page.status_code, answer.status_code, cluster.ada.get("/healthz").status_code] == [503] * 3
        assert "The database is not answering" in page.text
        assert answer.json()["error"]["code"] == "unavailable"
    finally:
        cluster.postgres.start()
    cluster.done(job)
    assert cluster.numbers("restarted") == (12_000, 12_000)
    wait_for(lambda: cluster.ada.get("/healthz").json().get("workers") == 2, "both workers")
    assert "Traceback" not in cluster.server.log.read_text()


def test_an_upload_with_no_space_gets_a_clean_error_and_leaves_no_file(cluster):
    before = set(cluster.folder.glob("files/*"))
    [web] = web_processes(cluster.server.pid)
    limits = resource.prlimit(web, resource.RLIMIT_FSIZE)
    resource.prlimit(web, resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        page = cluster.ada.post("/teams/ours/import/", files={"file": ("rows.csv", rows(3_000))})
    finally:
        resource.prlimit(web, resource.RLIMIT_FSIZE, limits)
    assert page.status_code == 503
    assert "the disk is full" in page.text
    assert set(cluster.folder.glob("files/*")) <= before
