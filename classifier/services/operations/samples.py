"""The datasets and models that a new installation starts with."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from django.core.files import File

from classifier import bayes, tabular
from classifier.columns import Kind
from classifier.errors import Refusal
from classifier.models import Dataset, Team, User
from classifier.services import uploads
from classifier.services.background import runner
from classifier.services.classifiers import training
from classifier.services.files import imports

FOLDER = Path(__file__).parents[2] / "samples"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    name: str
    file: str
    kinds: Mapping[str, Kind]
    description: str
    label: str = "label"
    preset: str = "textbook"


SAMPLES = [
    Sample(
        "Movie reviews",
        "movies.csv",
        {"text": "text"},
        "Four reviews, few enough to check every fraction by hand. Try “a very good movie”.",
    ),
    Sample(
        "China",
        "china.csv",
        {"text": "text"},
        "Is a document about China? The worked example in chapter 13 of Manning, Raghavan and Schütze, "
        "Introduction to Information Retrieval. Try “Chinese Chinese Chinese Tokyo Japan”.",
    ),
    Sample(
        "Play tennis",
        "tennis.csv",
        dict.fromkeys(["outlook", "temperature", "humidity", "windy"], "category"),
        "Fourteen days of weather, and whether there was play: the textbooks’ usual example of category "
        "columns. Try sunny, cool, high and true.",
    ),
    Sample(
        "Heights",
        "heights.csv",
        dict.fromkeys(["height", "weight", "foot"], "number"),
        "Height in feet, weight in pounds and foot length in inches, each fitted with a bell curve. "
        "From Wikipedia’s article “Naive Bayes classifier”. Try 6, 130 and 8.",
    ),
    Sample(
        "Small contact form",
        "contact-form.csv",
        {"message": "text", "plan": "category", "seats": "number"},
        "Five synthetic, model-labelled rows that mix a text, a category and a number, with blanks. "
        "Try “my invoice is wrong”, free and 3.",
    ),
    Sample(
        "Contact messages",
        "contact-messages.csv",
        {"message": "text", "plan": "category", "months as a customer": "number"},
        "Messages to an imaginary appointment-booking service. They are synthetic and model-labelled: a "
        "language model wrote them and chose their labels, so accuracy here says nothing about real mail. "
        "Some could take two labels, and twenty are left for you to label.",
        label="topic",
        preset="tuned",
    ),
]


def install(team: Team, *, user: User | None) -> None:
    """Give a team each sample that it lacks, leaving out any that is past the site's limits."""
    taken = set(team.datasets.ready().values_list("name", flat=True))
    for sample in SAMPLES:
        if sample.name not in taken:
            try:
                train(load(sample, team, user), sample.preset, user)
            except Refusal as refusal:
                log.warning("The sample %s was left out: %s", sample.name, refusal)


def load(sample: Sample, team: Team, user: User | None) -> Dataset:
    """Import a sample's file, in this process."""
    choices = tabular.Choices(header=True, label=sample.label, kinds=sample.kinds)
    with (FOLDER / sample.file).open("rb") as file:
        upload = uploads.store(team, File(file), user=user)
    job = imports.start(upload, name=sample.name, choices=choices, user=user, send=False)
    dataset = runner.run_here(job).dataset
    assert dataset
    dataset.description = sample.description
    dataset.save(update_fields=["description"])
    return dataset


def train(dataset: Dataset, preset: str, user: User | None) -> None:
    """Train a sample's model. Someone is waiting, so tuning is left to a worker."""
    settings = bayes.Settings(preset=preset)
    if preset == "tuned":
        training.start(dataset, settings=settings, user=user)
    else:
        runner.run_here(training.start(dataset, settings=settings, user=user, send=False))
