"""Stores a backup with a queued job of every kind, and what this release makes of them, for later ones.

Run it as a release is made, on an empty data folder:
manage.py shell -c "from tests.promises.queued_jobs import store; store()"
The folders of earlier releases must never change.
"""

import json
import tomllib
from pathlib import Path

from django.core.files.base import ContentFile
from django.utils import timezone

from classifier import bayes, tabular
from classifier.models import Job, Ranking, Version, Worker
from classifier.services.classifiers import evaluations, portable, training
from classifier.services.data import duplicates
from classifier.services.files import exports, imports
from classifier.services.operations import backups, installation
from classifier.services.people import teams
from classifier.services.review import suggestions
from classifier.services.serving import file_predictions
from tests.support import build

UNLABELLED = [(f"{word} film {number}", "") for number in range(260) for word in ("good", "pathetic")]
NEW_ROWS = [("text",), ("a very good movie",), ("a pathetic zebra film",)]


def queue_one_of_each():
    team = teams.create("Support", owner=None)
    movies = build.dataset(team, [*build.MOVIES, build.MOVIES[1], *UNLABELLED], label="label")
    model = build.model(movies)
    other = build.dataset(team, name="other")
    Worker.objects.create(name="host:1", seen=timezone.now())
    choices = tabular.Choices(header=True)
    imports.start(build.upload(team), name="new", choices=choices, user=None)
    imports.start(build.upload(team), name=other.name, choices=choices, user=None, skip_bad_rows=True)
    exports.start(other, "csv", user=None)
    evaluations.start(model.live, build.upload(team), user=None, label_column="label")
    upload = build.upload(team, NEW_ROWS)
    file_predictions.start(model, upload, choices=choices, sources={}, format="csv", user=None)
    file_predictions.start_on_dataset(model, with_labelled=True, format="csv", user=None)
    suggestions.start(model.live, movies, user=None)
    duplicates.start(movies, user=None)
    portable.start(
        team, file=ContentFile(b"".join(portable.dump(model.live)), "m.json"), name="copy", user=None
    )
    settings = bayes.Settings(preset="textbook", alpha=0.5, priors={"Positive": 3, "Negative": 1})
    training.start(movies, settings=settings, user=None)
    training.start(movies, name="second", settings=bayes.Settings(preset="textbook"), user=None)


def outcomes(ids):
    """What came of these jobs, once all have run."""
    build.run_jobs()
    jobs = Job.objects.filter(pk__in=ids).order_by("pk")
    versions = Version.objects.ready().filter(job__in=ids).order_by("pk")
    return {
        "jobs": [
            {
                "id": job.pk,
                "kind": job.kind,
                "state": job.state,
                "result": job.result,
                "output": first_lines(job),
            }
            for job in jobs
        ],
        "versions": [
            {
                "name": str(version),
                "examples": list(version.model.examples),
                "alpha": version.settings["alpha"],
                "priors": version.settings["priors"],
                "words": version.words,
            }
            for version in versions
        ],
        "ranked": sorted(Ranking.objects.get().numbers) == list(range(6, 6 + len(UNLABELLED))),
    }


def first_lines(job):
    if not job.output:
        return []
    with job.output.open() as file:
        return file.read().decode("utf-8-sig").splitlines()[:10]


def store():
    installation.migrate()
    queue_one_of_each()
    version = tomllib.loads(Path("pyproject.toml").read_text())["project"]["version"]
    folder = Path("tests/fixtures/queued", version)
    folder.mkdir(parents=True, exist_ok=True)
    backups.write(folder / "backup.zip")
    ids = list(Job.objects.active().values_list("pk", flat=True))
    (folder / "outcomes.json").write_text(json.dumps(outcomes(ids), indent=1) + "\n")
