"""Where each of a project's questions stands, and what to do next."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from classifier.errors import Refusal
from classifier.models import Classifier, Evaluation, Job, Label, Question
from classifier.services.classifiers import staleness, training
from classifier.services.projects.projects import Project
from classifier.web.jobs.views import holdup

LEADING = 12

NextStep = Literal[
    "wait", "add_examples", "train", "label", "retrain", "inbox", "check", "fill_in", "classify"
]


@dataclass(frozen=True)
class Standing:
    """Each part is read only if a page shows it."""

    question: Question
    model: Classifier | None
    other_models: list[Classifier]

    @property
    def is_trained(self) -> bool:
        return bool(self.model and self.model.live_id)

    @property
    def is_untested(self) -> bool:
        return bool(self.model and self.model.live and self.model.live.model.is_untested)

    @cached_property
    def labels(self) -> list[Label]:
        """The labels that have examples, the largest first."""
        return list(self.question.labels.in_use().order_by("-size", "colour"))

    @property
    def leading_labels(self) -> list[Label]:
        return self.labels[:LEADING]

    @property
    def other_labels(self) -> list[Label]:
        return self.labels[LEADING:]

    @cached_property
    def obstacle(self) -> str:
        """Why the question cannot be trained, if it cannot."""
        try:
            training.labels_to_learn(self.question)
        except Refusal as refusal:
            return str(refusal)
        return ""

    @cached_property
    def job(self) -> Job | None:
        """The latest training of its model or, while it has none, of a first one."""
        jobs = self.question.dataset.jobs.filter(kind=Job.Kind.TRAIN, parent=None).order_by("pk")
        if self.model:
            return jobs.filter(classifier=self.model).last()
        latest = jobs.filter(classifier=None, params__question=self.question.pk).last()
        return None if latest is None or latest.has_lost_its_model else latest

    @property
    def lacks_a_worker(self) -> bool:
        return self.job is not None and holdup(self.job) == "no_worker"

    @cached_property
    def is_out_of_date(self) -> bool:
        """Whether a retraining would learn something new, and go live."""
        if self.model is None or self.model.live is None or self.model.pinned:
            return False
        self.model.live.classifier = self.model
        return self.model.live.pruned or bool(staleness.drift_since(self.model.live))

    @cached_property
    def label_scores(self) -> dict[str, float] | None:
        """For several labels: the share of true labels that it finds, and of its own that are right."""
        if not (self.question.several and self.model):
            return None
        estimate = Evaluation.objects.filter(version=self.model.live_id, file_name="")
        scores = estimate.values_list("report__micro_recall", "report__micro_precision").first()
        return {"found": scores[0], "right": scores[1]} if scores else None


def of_project(project: Project) -> list[Standing]:
    """Give a standing for each question."""
    return [
        Standing(question, project.main_model(question), project.models_of(question)[1:])
        for question in project.questions
    ]


def next_step(project: Project, standings: list[Standing]) -> NextStep:
    """Choose the one thing that the overview suggests."""
    trained = [each for each in standings if each.is_trained]
    trainable = [each for each in standings if not each.obstacle]
    if any(each.job and each.job.is_active for each in standings):
        return "wait"
    if any(not each.is_trained for each in trainable):
        return "train"
    if not trained:
        return "label" if project.dataset and project.dataset.size else "add_examples"
    if any(each.is_out_of_date and each.model and not each.model.auto_retrain for each in trainable):
        return "retrain"
    if project.inboxes:
        return "inbox"
    if any(each.is_untested and each.question.unanswered for each in trained):
        return "check"
    return "fill_in" if any(each.question.unanswered for each in trained) else "classify"
