"""Training all of a project's questions, a job for each."""

from dataclasses import dataclass, field

from django.db import transaction

from classifier.errors import Refusal
from classifier.models import Dataset, Job, Question, User
from classifier.services.classifiers import training
from classifier.services.data import revisions
from classifier.services.data.questions import questions


@dataclass(frozen=True)
class Started:
    """`refused` says why each of the other questions could not be trained."""

    jobs: list[Job] = field(default_factory=list)
    refused: dict[Question, str] = field(default_factory=dict)


@transaction.atomic
def start_all(dataset: Dataset, *, user: User | None) -> Started:
    """Queue a training of every question that can be trained. One already queued is not repeated."""
    revisions.lock(dataset)
    waiting = dataset.jobs.filter(kind=Job.Kind.TRAIN, parent=None, state=Job.State.QUEUED)
    by_name = {training.JOB.params_of(job).name: job for job in waiting}
    started = Started()
    for question in dataset.shown_questions:
        try:
            name = model_name(question)
            job = by_name.get(name) or training.start(dataset, question=question, name=name, user=user)
            started.jobs.append(job)
        except Refusal as refusal:
            started.refused[question] = str(refusal)
    return started


def model_name(question: Question) -> str:
    """The name of the model that answers a question for its project, or the name that it would get."""
    model = questions.main_model(question)
    return model.name if model else training.default_name(question)
