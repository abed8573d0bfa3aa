"""A real site for the scale benchmark: `serve`, with workers that are started afresh for each job."""

import csv
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from benchmarks import corpus
from tests.support.servers import wait_for
from tests.support.sites import PASSWORD, Site
from tests.support.visitors import Visitor

CLIENTS = 20
TEAM = "bench"
SET_UP = f"""
from django.contrib.auth.hashers import make_password
from classifier.models import Role
from classifier.services.operations import installation
from classifier.services.people import teams, tokens
installation.migrate()
team, password = teams.create({TEAM!r}, owner=None), make_password({PASSWORD!r})
for number in range({CLIENTS}):
    user = User.objects.create(username=f"user{{number}}", password=password, is_staff=1, is_superuser=1)
    team.memberships.create(user=user, role=Role.OWNER)
print(tokens.create(team, name="benchmark", role=Role.EDITOR, user=None))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def peak_megabytes(pid: int) -> float:
    """The most that the process has had resident. Linux only."""
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) / 1024


class Installation:
    """Its first dataset, "corpus", and its first model, "textbook", both have the id 1."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.token = site.python(SET_UP).strip()
        site.serve("--workers", 0)
        self.user = self.visitor(0)

    def visitor(self, number: int) -> Visitor:
        return Visitor(self.site.address, self.token).sign_in(f"user{number}")

    def start_worker(self) -> subprocess.Popen:
        worker = self.site.start("worker")
        wait_for(lambda: "is ready" in worker.log.read_text(), "a worker", 600)
        return worker

    def cost(self, start: Callable[[], int], workers: int = 1) -> Cost:
        """From the job's creation to its end, and the largest worker's peak."""
        running = [self.start_worker() for _ in range(workers)]
        wait_for(
            lambda: self.user.get("/healthz").json()["workers"] == workers, "the last job's workers to go"
        )
        job = self.finished(start())
        peak = max(peak_megabytes(worker.pid) for worker in running)
        for worker in running:
            worker.terminate()
            worker.wait()
        created, finished = (datetime.fromisoformat(job[name]) for name in ("created", "finished"))
        return Cost((finished - created).total_seconds(), peak)

    def finished(self, pk: int) -> dict:
        while (job := self.user.job(pk))["finished"] is None:
            time.sleep(0.5)
        if job["state"] != "done":
            raise SystemExit(f"{job['title']}: {job['message']}")
        return job

    def jobs(self, file: Path) -> dict[str, Callable[[], int]]:
        """What starts each job. Each needs the ones before it."""
        user = self.user

        def evaluate() -> int:
            return int(user.upload("/models/1/evaluation/file/", file.read_bytes()).split("/")[2])

        return {
            "Import": lambda: user.import_file(TEAM, "corpus", file.read_bytes()),
            "Train, Textbook": lambda: user.train("corpus", "textbook", "textbook"),
            "Train, Tuned": lambda: user.train("corpus", "tuned", "tuned", meaning=False),
            "Evaluate a file": evaluate,
            "Classify a file": lambda: user.classify_file(1, file.read_bytes()),
            "Export as CSV": self.export,
        }

    def export(self) -> int:
        """The page would send a small dataset at once, with no job to measure."""
        start = "exports.start(Dataset.objects.get(), 'csv', user=None)"
        return int(self.site.python(f"from classifier.services.files import exports; print({start}.pk)"))

    def add_unlabelled(self, count: int, dataset: str = "corpus") -> None:
        """Append to the first dataset, or make another."""
        path = self.site.folder / "unlabelled.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(
                [("text", "label"), *((text, "") for text, _ in corpus.examples(count, 1))]
            )
        appended_to = 1 if dataset == "corpus" else ""
        self.finished(self.user.import_file(TEAM, dataset, path.read_bytes(), appended_to))

    def rank_queue(self) -> None:
        """Opening the labelling queue starts a job that orders it."""
        self.user.post("/datasets/1/labelling/")
        busy = "print(Job.objects.active().count())"
        wait_for(lambda: self.site.python(busy) == "0\n", "the queue's order", 1800)
