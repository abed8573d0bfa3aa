"""The descriptions and unlabelled examples that a training learns from while labels are few."""

from collections.abc import Sequence

import numpy as np

from classifier import bayes
from classifier.bayes.meaning import encoders
from classifier.bayes.meaning.encoders import Encoder
from classifier.bayes.pile.sources import FEWEST_TEXTS, MOST_LABELLED, MOST_TEXTS, Pile
from classifier.bayes.pile.training import NEEDS_ENCODER
from classifier.bayes.table import ignoring
from classifier.columns import Column
from classifier.models import Dataset, Question, Version
from classifier.models.datasets import ExampleQuerySet
from classifier.services.background.attempts import Attempt
from classifier.services.classifiers import vectors
from classifier.services.data import batches
from classifier.services.data.questions import answers, descriptions


def obstacle(question: Question, settings: bayes.Settings | None = None) -> str:
    """Why a model of this question could use neither descriptions nor unlabelled examples, or ""."""
    settings = settings or bayes.Settings()
    if question.several:
        return "Only a question that takes one label can start from descriptions."
    if not any(column.is_text for column in ignoring(question.dataset.columns, settings.left_out)):
        return "To start from descriptions, a model needs a text column."
    if reason := encoders.source().obstacle:
        return f"{NEEDS_ENCODER} {reason}"
    if settings.preset != "tuned" or settings.meaning is False:
        return "To start from descriptions, a model needs the Tuned preset, with meaning."
    if (
        question.answered > MOST_LABELLED
        and question.answered - answers.count_predicted(question) > MOST_LABELLED
    ):
        return f"With over {MOST_LABELLED:,} labelled examples, a model learns from those alone."
    return ""


def descriptions_to_learn(question: Question, settings: bayes.Settings | None = None) -> dict[str, str]:
    """The descriptions that a training would use. Priors that were set by hand say which labels there are."""
    if obstacle(question, settings):
        return {}
    described = descriptions.by_name(question)
    if settings is None or isinstance(settings.priors, str):
        return described
    return {name: line for name, line in described.items() if name in settings.priors}


def read(
    attempt: Attempt, version: Version, described: dict[str, str], columns: Sequence[Column]
) -> Pile | None:
    """Give a version's pile, or None if it is to learn from its labelled examples alone."""
    dataset = attempt.job.dataset
    assert dataset
    question = answers.learnt_by(version).question
    if obstacle(question, bayes.Settings.from_json(version.settings)):
        return None
    # An accepted prediction is nobody's answer, so its text is still part of the pile.
    unlabelled = version.examples_then().exclude(number__in=version.training_examples().values("number"))
    size = question.answered + question.unanswered - version.size
    if size < max(FEWEST_TEXTS, version.size):
        if not described:
            return None
        unlabelled = unlabelled.filter(number=0)

    # Marked before any text is read, or an erasure could pass this version by while it trains.
    with attempt.fenced():
        Version.objects.filter(pk=version.pk).update(pile_size=size)

    def kept_vectors(encoder: Encoder, numbers: Sequence[int], texts: Sequence[str]) -> np.ndarray:
        return vectors.of_texts(attempt, dataset, encoder, numbers, texts).rows

    return Pile(batches.table(sample(dataset, unlabelled), columns), described, kept_vectors)


def sample(dataset: Dataset, examples: ExampleQuerySet, most: int = MOST_TEXTS) -> ExampleQuerySet:
    """About so many of a dataset's examples at most, and nearly the same ones each time."""
    return batches.sampled(examples, most / dataset.size) if dataset.size > most else examples
