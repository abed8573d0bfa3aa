from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from classifier import bayes
from classifier.errors import Refusal
from classifier.management.base import DataCommand, pair
from classifier.models import Dataset
from classifier.services.classifiers import training
from classifier.tabular.names import key


class Command(DataCommand):
    help = "Train a model on a dataset. Training again makes the next version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("dataset", metavar="DATASET")
        add("--name", metavar="MODEL", help="default: the dataset's name")
        add("--preset", choices=["tuned", "textbook"], default="tuned")
        add("--alpha", metavar="A", help="the smoothing, 0 or more")
        add("--event-model", choices=["multinomial", "bernoulli", "complement"])
        add("--priors", choices=["data", "uniform"], default="data")
        add(
            "--prior",
            metavar="LABEL=WEIGHT",
            action="append",
            default=[],
            help="set by hand, for every label",
        )
        add("--pairs", action="store_true", help="count pairs of neighbouring words too")
        add("--presence", action="store_true", help="count a word once per example")
        add("--stop-word", metavar="WORD", action="append", default=[], help="a word to leave out")
        add("--meaning", action="store_true", help="add a factor from a pretrained sentence encoder")
        add("--leave-out", metavar="COLUMN", action="append", default=[], help="a column not to use")
        add("--whole-text", action="store_true", help="let Tuned read markup, quotes and signatures too")
        super().add_arguments(parser)

    def work(self, *, dataset: str, name: str | None, **options: Any) -> None:
        settings = settings_from(options)
        source = self.dataset(dataset)
        settings = replace(settings, left_out=[_place_of(column, source) for column in options["leave_out"]])
        job = self.run_job(
            lambda: training.start(source, name=name, settings=settings, user=None, send=False)
        )
        assert job.classifier
        version = job.classifier.versions.get(number=job.result["version"])
        estimate: dict[str, Any] = dict(version.evaluations.values("accuracy", "macro_f1").first() or {})
        score = [f"Held-out accuracy: {estimate['accuracy']:.1%}."] if estimate else []
        self.report(
            "\n".join([job.message, *version.model.notes, *score]),
            {
                "model": job.classifier.name,
                "version": version.number,
                "examples": version.size,
                "labels": version.model.labels,
                "word_counts": version.words,
                "settings": version.model.settings.to_json(),
                "notes": version.model.notes,
                **estimate,
            },
        )


def settings_from(options: dict[str, Any]) -> bayes.Settings:
    given = (pair(text, "--prior", "LABEL=WEIGHT", last=True) for text in options["prior"])
    return bayes.Settings(
        preset=options["preset"],
        alpha=None if options["alpha"] is None else number("α (--alpha)", options["alpha"]),
        event_model=options["event_model"],
        priors={label: number("--prior", weight) for label, weight in given} or options["priors"],
        pairs=options["pairs"],
        presence=options["presence"],
        stop_words=tuple(options["stop_word"]),
        whole_text=options["whole_text"],
        meaning=options["meaning"],
    )


def _place_of(name: str, dataset: Dataset) -> int:
    places = {key(column.name): place for place, column in dataset.shown_columns.items()}
    if key(name) not in places:
        raise Refusal(f"“{dataset}” has no column “{name}” to leave out.")
    return places[key(name)]


def number(what: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Refusal(f"{what} must be a number, such as 0.5, not “{text}”.") from None
