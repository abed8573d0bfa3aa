"""What a job that classifies was asked to do, and the versions that it keeps to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from classifier.columns import Column
from classifier.errors import Refusal
from classifier.models import Job, Stage, Version
from classifier.services.background import kinds
from classifier.services.serving import classifying


@dataclass(frozen=True)
class ChosenModel:
    """A model as it was when the job started."""

    pk: int
    version: int
    threshold: float
    question: str  # its name then, for saying what is missing if the model goes


@dataclass(frozen=True)
class Params:
    """A job with `sources` reads a file. One without reads its dataset.

    A job with `models` names its columns after their questions. One without gives its own model's label.
    """

    version: int
    threshold: float
    format: str
    choices: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str | None] | None = None
    warnings: Sequence[str] = ()
    with_labelled: bool = False
    in_place: bool = False  # the output is the uploaded workbook, with more columns
    separator: str = ","
    decimal: str = "."
    models: Sequence[ChosenModel] = ()  # the job's own among them
    columns: Sequence[Column] = ()  # what those read, as `sources` names it


def params_of(job: Job) -> Params:
    """Read the params of a job that classifies."""
    return kinds.job_kind(Job.Kind.CLASSIFY).params_of(job)


def version_of(job: Job) -> Version:
    """The version that the job was started with, if it can still classify."""
    versions = Version.objects.ready().filter(classifier_id=job.classifier_id or 0)
    version = versions.filter(number=job.params["version"]).first()
    if version is None:
        raise Refusal(f"Version {job.params['version']} of the model has been deleted.")
    classifying.require_counts(version)
    return version


def find_version(model: ChosenModel) -> Version | None:
    """The chosen version, if it can still classify."""
    usable = Version.objects.ready().filter(pruned=False, classifier__stage=Stage.READY)
    return usable.filter(classifier_id=model.pk, number=model.version).first()


def require_version(model: ChosenModel) -> Version:
    """The chosen version, for a job that has begun to answer with it."""
    version = find_version(model)
    if version is None:
        raise Refusal(
            f"The version that was answering “{model.question}” was deleted or pruned meanwhile. "
            "Classify the rows again."
        )
    return version
