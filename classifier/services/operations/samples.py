"""The datasets and models that a new installation starts with."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from django.core.files import File

from classifier import bayes, tabular
from classifier.columns import Kind
from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Submission, Team, User
from classifier.services import uploads
from classifier.services.background import runner
from classifier.services.classifiers import training
from classifier.services.files import imports
from classifier.services.intake import door, inboxes, public_forms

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
    messages: tuple[str, ...] = ()  # with any, it gets a form, and these arrive in its inbox


SAMPLES = [
    Sample(
        "Movie reviews",
        "movies.csv",
        {"text": "text"},
        "Four reviews, few enough to check every fraction by hand. Try “a very good movie”.",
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
        messages=(
            "You have charged my card twice this month. Could I have a refund?",
            "The calendar shows an error whenever I open next week.",
            "I reset my password, but I still can't log in.",
            "Something has changed and I'm not sure that I like it.",
            "Do you know a good plumber near the station?",
        ),
    ),
]


def install(team: Team, *, user: User | None) -> None:
    """Give a team each sample that it lacks, leaving out any that is past the site's limits."""
    taken = set(team.datasets.ready().values_list("name", flat=True))
    for sample in SAMPLES:
        if sample.name not in taken:
            try:
                dataset = load(sample, team, user)
                train(dataset, sample.preset, user)
                if sample.messages:
                    _open_inbox(dataset.classifiers.get(), sample)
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
    """Train a sample's model, in this process."""
    runner.run_here(training.start(dataset, settings=bayes.Settings(preset=preset), user=user, send=False))


def _open_inbox(model: Classifier, sample: Sample) -> None:
    inboxes.start(model)
    form = public_forms.publish(
        model,
        title="Contact us",
        introduction="A sample form for an imaginary appointment-booking service.",
        options={"plan": ["no account", "free", "starter", "pro", "business"]},
        extra_fields=["email"],
    )
    for text in sample.messages:
        door.receive(model, door.Message(Submission.Source.FORM, {"message": text}, form=form))
