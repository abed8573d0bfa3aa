"""A running site that can be hurt, and what must hold of it afterwards."""

import contextlib
import os
import random
import signal
import sqlite3
import threading
from dataclasses import dataclass
from pathlib import Path

import psycopg

from tests.support import build
from tests.support.servers import wait_for
from tests.support.sites import PASSWORD, Site
from tests.support.visitors import Visitor

PEOPLE = ["ada", "ben", "cy", "di", "ed"]
SET_UP = f"""
from django.contrib.auth.hashers import make_password
from classifier.models import Role
from classifier.services.operations import installation
from classifier.services.people import teams, tokens
from tests.support import build
installation.migrate()
password = make_password({PASSWORD!r})
for slug in ("ours", "theirs"):
    team = teams.create(slug, owner=None)
    for name in {PEOPLE!r}:
        user = User.objects.get_or_create(username=name, password=password)[0]
        team.memberships.create(user=user, role=Role.OWNER)
    build.model(build.dataset(team))
    print(tokens.create(team, name="tests", role=Role.EDITOR, user=None))
"""
LEFTOVERS = """
SELECT 'job' FROM classifier_job WHERE state IN ('queued', 'running', 'waiting')
UNION SELECT 'change' FROM classifier_change WHERE is_open
UNION SELECT 'dataset' FROM classifier_dataset WHERE stage <> 'ready'
UNION SELECT 'model' FROM classifier_classifier WHERE stage <> 'ready'
UNION SELECT 'version' FROM classifier_version WHERE stage <> 'ready'
UNION SELECT 'examples' FROM classifier_dataset AS d
    WHERE size <> (SELECT COUNT(*) FROM classifier_example WHERE dataset_id = d.id AND retired IS NULL)
UNION SELECT 'word counts' FROM classifier_version AS v
    WHERE NOT pruned AND words <> (SELECT COUNT(*) FROM classifier_wordcount WHERE version_id = v.id)
"""


def rows(count, labelled=True):
    draw = random.Random(count)
    words = [f"private{number}" for number in range(300)]
    made = (
        (" ".join(draw.choices(words[n % 3 * 50 :], k=6)), f"secret{n % 3}" if labelled else "")
        for n in range(count)
    )
    return build.as_csv([("text", "label"), *made])


@dataclass
class Held:
    """A worker that has stopped at a trap."""

    file: Path
    pid: int
    job: int

    def release(self):
        self.file.unlink()

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        self.release()

    def freeze(self):
        os.kill(self.pid, signal.SIGSTOP)
        self.release()

    def resume(self):
        os.kill(self.pid, signal.SIGCONT)


class Trial(Site):
    """Two teams, each with the model "movies". `ada` is signed in, and has the first team's token."""

    def __init__(self, folder, **environment):
        self.traps = folder / "traps"
        self.traps.mkdir()
        hooks = str(Path(__file__).parent / "hooks")
        settings = {"PYTHONPATH": hooks, "TRAPS": str(self.traps), "CLEARBAYES_JOB_TIMEOUT": "6"}
        super().__init__(folder, on_servers=False, **{**settings, **environment})

    def open(self, *args):
        self.token, self.their_token = self.python(SET_UP).split()
        self.serve(*args)
        self.ada = Visitor(self.address, self.token).sign_in("ada")
        return self

    def sql(self, query):
        if url := self.env.get("DATABASE_URL"):
            database = psycopg.connect(url)
        else:
            database = sqlite3.connect(self.folder / "data" / "clearbayes.sqlite3", timeout=60)
        with contextlib.closing(database):
            return database.execute(query).fetchall()

    def one(self, query):
        [[value]] = self.sql(query)
        return value

    def id_of(self, table, name):
        return self.one(f"SELECT MAX(id) FROM classifier_{table} WHERE name = '{name}'")

    def attempts(self, job):
        return self.one(f"SELECT attempt FROM classifier_job WHERE id = {job}")

    def trap(self, kind, step, after=0):
        (self.traps / f"{kind}:{step}").write_text(str(after))

    def caught(self, but=()):
        def new():
            return next(iter(set(self.traps.glob("held-*")) - {held.file for held in but}), None)

        file = wait_for(new, "a worker to reach the trap")
        return Held(file, *map(int, file.name.split("-")[1:]))

    def ended(self, job, visitor=None):
        def state():
            found = (visitor or self.ada).job(job)
            return found.get("state") in ("done", "failed", "cancelled") and found

        return wait_for(state, f"job {job} to end", 300)

    def done(self, job, visitor=None):
        found = self.ended(job, visitor)
        assert found["state"] == "done", found["message"]
        return found

    def failed(self, job, offers_retry=True):
        """Its reason, which its page shows beside a Retry button unless that would be of no use."""
        found = self.ended(job)
        page = self.ada.get(f"/jobs/{job}/").text
        assert found["state"] == "failed"
        assert found["message"] in page
        assert ("<button>Retry</button>" in page) == offers_retry
        return found["message"]

    def retry(self, job):
        return self.ada.started(f"/jobs/{job}/retry/", {})

    def imported(self, name, count, **options):
        self.done(self.ada.import_file("ours", name, rows(count, **options)))
        return self.id_of("dataset", name)

    def names(self, what):
        return [each["name"] for each in self.ada.api("GET", f"/{what}").json()[what]]

    def versions(self, model):
        return [
            each["number"] for each in self.ada.api("GET", f"/models/{model}/versions").json()["versions"]
        ]

    def numbers(self, dataset):
        """How many examples are stored, and the highest number among them."""
        where = f"dataset_id = {self.id_of('dataset', dataset)}"
        return self.sql(f"SELECT COUNT(*), MAX(number) FROM classifier_example WHERE {where}")[0]

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes)

    @contextlib.contextmanager
    def watched(self):
        """The live version is asked throughout, and nothing half made stays. Yields the allowed statuses."""
        seen, allowed, stop = set(), {200}, threading.Event()
        caller = Visitor(self.address, self.token)

        def ask():
            while not stop.wait(0.2):
                try:
                    answer = caller.api("POST", "/models/movies/classify", {"text": "a very good movie"})
                    seen.add(
                        answer.status_code
                        if not answer.ok or answer.json()["label"] == "Positive"
                        else "wrong"
                    )
                except Exception as error:
                    seen.add(repr(error))

        thread = threading.Thread(target=ask)
        thread.start()
        try:
            yield allowed
            wait_for(lambda: seen and not self.sql(LEFTOVERS), "what was half made to go")
        finally:
            stop.set()
            thread.join()
            for file in self.traps.iterdir():
                file.unlink()
        assert seen <= allowed
        assert "private" not in self.logs()
        assert "secret" not in self.logs().replace("secret key", "")
