"""Finding what some choices name: the project, its texts, the question and the splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import QuerySet

from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Job, Team
from classifier.services.data.questions import questions
from classifier.services.reports.asked import Asked
from classifier.services.reports.choices import Choices
from classifier.services.reports.sources.base import Split, Texts
from classifier.services.reports.sources.examples import Examples
from classifier.services.reports.sources.file_rows import FileRows, classified_files
from classifier.services.reports.sources.messages import Messages
from classifier.tabular.names import listed, position


class Gone(Refusal):
    """The choices name something that has been deleted, or that is not the project's."""


@dataclass
class Subject:
    """`choices` name the question, even if those that were given did not."""

    choices: Choices
    owner: Dataset | Classifier
    texts: Texts
    asked: Asked
    others: list[Asked]

    @property
    def team(self) -> Team:
        return self.owner.team

    @cached_property
    def offered(self) -> list[Split]:
        """Everything that the shares can be broken down by."""
        crossed = [Split(f"q{other.pk}", other.name, is_question=True) for other in self.others]
        return [*self.texts.splits, *crossed]

    @property
    def splits(self) -> list[Split]:
        """The chosen splits."""
        if not self.choices.by:
            return []
        offered = {split.key: split for split in self.offered}
        if not set(self.choices.by) <= set(offered):
            raise Gone("A column or question that this report is split by is no longer there.")
        return [offered[key] for key in dict.fromkeys(self.choices.by)]

    @property
    def dated_by(self) -> Split | None:
        """The date column that `since` and `until` are about."""
        return next((split for split in [*self.splits, *self.offered] if split.is_date), None)

    def crossed(self, split: Split) -> Asked:
        """The question that a split stands for."""
        return next(other for other in self.others if f"q{other.pk}" == split.key)

    @property
    def questions(self) -> list[Asked]:
        """The question, and those that it is crossed with."""
        return [self.asked, *(self.crossed(split) for split in self.splits if split.is_question)]

    @property
    def ownership(self) -> dict[str, object]:
        """The fields that make a row go when the project, or the model that it needs, is deleted."""
        model = self.texts.holder if isinstance(self.texts, Messages) else None
        if isinstance(self.owner, Classifier):
            return {"team": self.team, "classifier": self.owner}
        return {"team": self.team, "dataset": self.owner, "classifier": model}

    def choosing(self, **changes: object) -> "Subject":
        """The same texts and question, with other splits or dates."""
        return replace(self, choices=replace(self.choices, **changes))  # type: ignore[arg-type]

    def split_by_names(self, names: Sequence[str]) -> "Subject":
        """The same, split by the columns or questions that a person has named."""
        return self.choosing(by=tuple(self._split_named(name).key for name in names))

    def _split_named(self, name: str) -> Split:
        names = [split.name for split in self.offered]
        place = position(name, names)
        if place is None:
            others = f"Choose from {listed(names)}." if names else "These texts have no other column."
            raise Refusal(f"The report cannot be split by “{name}”. {others}", field="by")
        return self.offered[place]


def find(choices: Choices) -> Subject:
    """Fetch what the choices name, all of it from within their project."""
    owner = _owner(choices)
    every = _questions(owner, choices)
    texts = _texts(owner, choices)
    if isinstance(texts, FileRows):
        every = [asked for asked in every if asked.pk in texts.versions] or every
    preferred = texts.holder.question_id if isinstance(texts, Messages) else None
    wanted = choices.question or preferred
    asked = next((each for each in every if each.pk == wanted), None if choices.question else every[0])
    if asked is None:
        raise Gone("The question of this report has been removed, or was not asked of these texts.")
    others = [each for each in every if each is not asked]
    return Subject(replace(choices, question=asked.pk), owner, texts, asked, others)


def of_model(model: Classifier, /, **choices: object) -> Choices:
    """The choices for a report on a model's own question."""
    own = Choices(dataset=model.dataset_id, model=model.pk, question=model.question_id)
    return replace(own, **choices)  # type: ignore[arg-type]


def models_of(owner: Dataset | Classifier) -> QuerySet[Classifier]:
    """Select a project's models."""
    ready = Classifier.objects.ready()
    return ready.filter(dataset=owner) if isinstance(owner, Dataset) else ready.filter(pk=owner.pk)


def files_of(owner: Dataset | Classifier) -> QuerySet[Job]:
    """Select the jobs whose files a project can report on, the newest first."""
    return classified_files(Job.objects.filter(classifier__in=models_of(owner))).order_by("-pk")


def _owner(choices: Choices) -> Dataset | Classifier:
    owner: Dataset | Classifier | None
    if choices.dataset:
        owner = Dataset.objects.ready().select_related("team").filter(pk=choices.dataset).first()
    else:
        owner = Classifier.objects.ready().select_related("team").filter(pk=choices.model or 0).first()
    if owner is None:
        raise Gone("The project has been deleted.")
    return owner


def _questions(owner: Dataset | Classifier, choices: Choices) -> list[Asked]:
    if isinstance(owner, Classifier):
        return [Asked(None, owner)]
    named = models_of(owner).filter(pk=choices.model).first() if choices.model else None
    return [
        Asked(each, named if named and named.question_id == each.pk else questions.main_model(each))
        for each in owner.shown_questions
    ]


def _texts(owner: Dataset | Classifier, choices: Choices) -> Texts:
    if choices.source == "file":
        if job := files_of(owner).filter(pk=choices.source_id or 0).first():
            return FileRows(job)
        raise Gone("That file is no longer kept. Classify it again to report on it.")
    if choices.source == "inbox":
        if holder := models_of(owner).select_related("dataset").filter(pk=choices.source_id or 0).first():
            return Messages(holder)
        raise Gone("That inbox has been deleted.")
    if isinstance(owner, Classifier):
        raise Gone(f"“{owner}” was uploaded, so it has no examples. Report on its inbox or on a file.")
    return Examples(owner)
