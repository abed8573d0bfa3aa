from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from classifier import bayes
from classifier.bayes.settings import ENCODERS
from classifier.errors import Refusal
from classifier.management.base import DataCommand, pair
from classifier.models import Dataset, Question
from classifier.services.classifiers import training
from classifier.services.data import column_edits, label_book
from classifier.services.data.questions import questions
from classifier.tabular.names import key

# The settings whose flags give their values as they are.
_PLAIN_SETTINGS = ("preset", "event_model", "priors", "pairs", "presence", "whole_text", "meaning")
_AUTO = "auto"


class Command(DataCommand):
    help = "Train a model on a dataset. An existing model keeps each setting that no flag names."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("dataset", metavar="DATASET")
        add("--question", metavar="NAME", help="default: the dataset's first, or that of the model named")
        add("--name", metavar="MODEL", help="default: the dataset's name, with that of any later question")
        add("--reset", action="store_true", help="start from the default settings, not the model's")
        add("--preset", choices=["tuned", "textbook"])
        add("--alpha", metavar="A", help="the smoothing, 0 or more")
        add("--event-model", choices=["multinomial", "bernoulli", "complement"])
        add("--priors", choices=["data", "uniform"])
        add(
            "--prior",
            metavar="LABEL=WEIGHT",
            action="append",
            default=[],
            help="set by hand, for every label",
        )
        add("--pairs", action=BooleanOptionalAction, help="count pairs of neighbouring words too")
        add("--presence", action=BooleanOptionalAction, help="count a word once per example")
        add("--stop-word", metavar="WORD", action="append", default=[], help="a word to leave out")
        add("--meaning", action=BooleanOptionalAction, help="fail without the encoder, or count words only")
        add("--encoder", choices=[*ENCODERS, _AUTO], help="for meaning; auto goes by the examples' languages")
        add("--leave-out", metavar="COLUMN", action="append", default=[], help="a column not to use")
        add("--whole-text", action=BooleanOptionalAction, help="let Tuned read markup, quotes and signatures")
        super().add_arguments(parser)

    def work(self, *, dataset: str, name: str | None, **options: Any) -> None:
        source = self.dataset(dataset)
        asked = questions.named(source, options["question"]) if options["question"] else None
        question, name = training.question_and_name(source, asked, name)
        kept = bayes.Settings() if options["reset"] else training.kept_settings(source, name)
        settings = _changed_by_flags(kept, options, question)
        job = self.run_job(
            lambda: training.start(
                source, question=question, name=name, settings=settings, user=None, send=False
            )
        )
        assert job.classifier
        version = job.classifier.versions.get(number=job.result["version"])
        estimate: dict[str, Any] = dict(version.evaluations.values("accuracy", "macro_f1").first() or {})
        measure = "Held-out answers with every label right" if question.several else "Held-out accuracy"
        score = [f"{measure}: {estimate['accuracy']:.1%}."] if estimate else []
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


def _changed_by_flags(
    settings: bayes.Settings, options: dict[str, Any], question: Question
) -> bayes.Settings:
    """Words and columns to leave out join those that are left out already."""
    changes = {name: options[name] for name in _PLAIN_SETTINGS if options[name] is not None}
    if options["alpha"] is not None:
        changes["alpha"] = number("α (--alpha)", options["alpha"])
    if options["encoder"]:
        changes["encoder"] = None if options["encoder"] == _AUTO else options["encoder"]
    if options["prior"]:
        given = (pair(text, "--prior", "LABEL=WEIGHT", last=True) for text in options["prior"])
        book = label_book.read(question)
        changes["priors"] = {book.present_name(label): number("--prior", weight) for label, weight in given}
    stop_words = list(dict.fromkeys([*settings.stop_words, *options["stop_word"]]))
    left_out = [*settings.left_out, *(_place_of(column, question.dataset) for column in options["leave_out"])]
    return settings.changed(**changes, stop_words=stop_words, left_out=left_out)


def _place_of(name: str, dataset: Dataset) -> int:
    places = {key(column.name): place for place, column in dataset.shown_columns.items()}
    today = {key(old): key(new) for old, new in column_edits.aliases(dataset, dataset.columns).items()}
    place = places.get(key(name), places.get(today.get(key(name), "")))
    if place is None:
        raise Refusal(f"“{dataset}” has no column “{name}” to leave out.")
    return place


def number(what: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Refusal(f"{what} must be a number, such as 0.5, not “{text}”.") from None
