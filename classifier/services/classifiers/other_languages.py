"""Offering the multilingual encoder to an inbox whose messages arrive in other languages."""

from collections import Counter
from dataclasses import dataclass

from django.db import transaction

from classifier.bayes.meaning import encoders
from classifier.bayes.meaning.languages import ENGLISH, UNKNOWN
from classifier.errors import Refusal
from classifier.models import Classifier, Job, Submission, User
from classifier.services.classifiers import training, versions
from classifier.services.data.questions import questions

LATEST = 100
FEWEST_MESSAGES = 2
NAMED = 3


@dataclass(frozen=True)
class Offer:
    """So many `messages` of the latest are not in English. `languages` are the codes of the commonest."""

    messages: int
    languages: list[str]
    megabytes: int = encoders.MULTILINGUAL_MEGABYTES


def offer(classifier: Classifier) -> Offer | None:
    """Say why the inbox's model should change its encoder, if it should and can.

    A model that counts words only may have learnt the language, so there a familiar message is no reason.
    """
    if encoders.source().multilingual is None:
        return None
    latest = classifier.submissions.exclude(tray=Submission.Tray.SET_ASIDE).order_by("-pk")[:LATEST]
    rows = latest.values_list("language", "familiar")
    foreign = [
        (language, familiar) for language, familiar in rows if language not in (None, ENGLISH, UNKNOWN)
    ]
    if len(foreign) < FEWEST_MESSAGES or not _can_change(classifier):
        return None
    has_meaning = bool(classifier.live and classifier.live.model.meaning)
    if not has_meaning and sum(not familiar for _, familiar in foreign) < FEWEST_MESSAGES:
        return None
    counts = Counter(str(language) for language, _ in foreign)
    return Offer(len(foreign), [language for language, _ in counts.most_common(NAMED)])


@transaction.atomic
def accept(classifier: Classifier, *, user: User | None) -> Job | None:
    """Retrain the inbox's model, and those of its project's other questions, with the multilingual encoder.

    Gives the job of the inbox's own, or None if that has changed already or cannot.
    """
    versions.lock(classifier)
    if classifier.dataset is None or not _can_change(classifier):
        return None
    job = _retrain(classifier, user)
    for question in classifier.dataset.shown_questions:
        model = questions.main_model(question)
        if model and question != classifier.question and _can_change(model):
            try:
                _retrain(model, user)
            except Refusal:
                continue  # Its question has too few examples today, which its own page says.
    return job


def _can_change(classifier: Classifier) -> bool:
    """Whether it is a Tuned model of texts with neither the multilingual encoder nor a choice of its own."""
    source = encoders.source()
    if source.multilingual is None or source.obstacle or not (classifier.dataset and classifier.live):
        return False
    model = classifier.live.model
    if not model.texts or (model.meaning and encoders.is_multilingual(model.meaning.encoder)):
        return False
    settings = training.kept_settings(classifier.dataset, classifier.name)
    return settings.preset == "tuned" and settings.encoder is None


def _retrain(classifier: Classifier, user: User | None) -> Job:
    """Meaning is required, so that a failed download leaves the live version as it is."""
    assert classifier.dataset
    kept = training.kept_settings(classifier.dataset, classifier.name)
    settings = kept.changed(encoder="multilingual", meaning=True)
    return training.start(classifier.dataset, name=classifier.name, settings=settings, user=user)
