"""Keeping up with whoever labels from the queue: its order, and a model of what they have labelled so far."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from classifier.errors import Refusal
from classifier.models import Change, Classifier, Job, Question, User, Version, Worker
from classifier.models.jobs import JobQuerySet
from classifier.services.classifiers import training
from classifier.services.classifiers.piles import centres, sources
from classifier.services.data import revisions
from classifier.services.data.questions import answers
from classifier.services.data.questions.questions import main_model
from classifier.services.review import central_first

FEWEST_NEW = 5  # answers, between two trainings
SHARE_NEW = 0.15


def keep_up(questions: Sequence[Question], *, user: User | None) -> None:
    """Call this before taking from the queue. It only starts jobs, and waits for none."""
    if Worker.objects.alive().exists():
        for question in questions:
            _train_if_due(question)
    centres.prepare(central_first.leading(questions), user=user)


def follows_labelling(model: Classifier | None) -> bool:
    """Whether a question with this main model, or with none, is trained as it is labelled."""
    return model is None or (model.auto_retrain and not model.pinned and model.live_id is not None)


def next_training_at(question: Question, model: Classifier | None) -> int:
    """How many answers the next training waits for. One that failed or was cancelled counts too."""
    last = training_jobs(question).last()
    tried = training.JOB.params_of(last).answered if last else None
    newest = (
        model.versions.ready().defer("model_json", "telling").order_by("number").last() if model else None
    )
    if tried is None and newest is None:
        return 0 if len(sources.descriptions_to_learn(question)) > 1 else FEWEST_NEW
    size = max(tried or 0, newest.size if newest else 0)
    if newest:
        size -= _undone(question, newest, since=last.created if last else newest.created)
    usual = size + max(FEWEST_NEW, int(SHARE_NEW * size))
    everything = answers.count_learnable(question) + question.unanswered
    return min(usual, everything) if everything > size else usual


def _undone(question: Question, version: Version, since: datetime) -> int:
    """Count the examples that a version learnt and an undo has since changed. They wait for no others."""
    undos = question.dataset.changes.filter(kind=Change.Kind.UNDO, created__gt=since)
    undone_in = list(undos.values_list("revision", flat=True))
    return version.training_examples().filter(retired__in=undone_in).count() if undone_in else 0


def training_jobs(question: Question) -> JobQuerySet:
    """The question's trainings, the oldest first."""
    its_own = Q(params__question=question.pk) | Q(classifier__question=question)
    return question.dataset.jobs.filter(its_own, kind=Job.Kind.TRAIN, parent=None).order_by("pk")


@transaction.atomic
def _train_if_due(question: Question) -> None:
    revisions.lock(question.dataset)
    question.refresh_from_db(fields=["answered", "unanswered"])
    model = main_model(question)
    if not follows_labelling(model) or answers.count_learnable(question) < next_training_at(question, model):
        return
    if training_jobs(question).active().exists():
        return
    # Whatever stands in the way is the user's to see on the page, and must not stop them labelling.
    with suppress(Refusal):
        training.start_guided(question, model)
