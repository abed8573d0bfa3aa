"""Storing a model's versions, and choosing the one that answers.

A version is written in short transactions while it is hidden, and one last transaction publishes it.
"""

import io
from typing import Any

import polars as pl
from django.db import transaction

from classifier import bayes
from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Evaluation, Job, Stage, Team, Version, WordCount, bulk
from classifier.models.word_counts import FIELDS
from classifier.services.background.attempts import Attempt
from classifier.services.data import labels
from classifier.services.serving import thresholds

WORDS_PER_WRITE = 25_000


def model_named(name: str, dataset: Dataset | None, team: Team | None = None) -> Classifier | None:
    """The model that a new version of this name would join."""
    found = Classifier.objects.ready().filter(team=dataset.team if dataset else team, name=name).first()
    if found and found.dataset != dataset:
        origin = f"learns from “{found.dataset}”" if found.dataset else "was uploaded"
        raise Refusal(f"There is already a model “{name}”, which {origin}. Choose another name.")
    return found


def begin(job: Job, dataset: Dataset | None, **fields: Any) -> Version:
    """A hidden version of the model that the job names. Call it with the dataset locked."""
    name = job.params["name"]
    classifier = model_named(name, dataset, job.team) or Classifier.objects.create(
        team=job.team, name=name, dataset=dataset, stage=Stage.BUILDING
    )
    if dataset:
        unfinished = dataset.changes.filter(is_open=True).values_list("revision", flat=True)
        fields.update(revision=dataset.revision, open_revisions=list(unfinished))
    return classifier.versions.create(
        stage=Stage.BUILDING, job=job, attempt=job.attempt, created_by=job.created_by, **fields
    )


def store(
    attempt: Attempt,
    version: Version,
    model: bayes.Model,
    words: pl.DataFrame,
    telling: Any,
    evaluation: bayes.Evaluation | None,
) -> None:
    """Write the word counts, publish the version and finish the job."""
    rows = words.select(pl.lit(version.pk), *FIELDS)
    for offset in range(0, len(rows), WORDS_PER_WRITE):
        attempt.progress("Storing the word counts", offset, len(rows))
        chunk = rows.slice(offset, WORDS_PER_WRITE).rows()
        with attempt.fenced():
            bulk.insert(WordCount, ("version_id", *FIELDS), chunk)
    version.model_json, version.telling, version.words = model.to_json(), telling, len(words)
    with attempt.fenced():
        if evaluation:
            keep_evaluation(version, evaluation)
        publish(version)
        attempt.record(classifier=version.classifier)
        attempt.finish(
            f"Version {version.number} of {version.classifier} has learnt from {version.size:,} examples.",
            version=version.number,
        )


def keep_evaluation(version: Version, evaluation: bayes.Evaluation, file_name: str = "") -> Evaluation:
    outcomes = io.BytesIO()
    evaluation.outcomes.write_parquet(outcomes)
    return version.evaluations.create(
        file_name=file_name,
        accuracy=evaluation.report["accuracy"],
        macro_f1=evaluation.report["macro_f1"],
        report=evaluation.report,
        outcomes=outcomes.getvalue(),
    )


def publish(version: Version) -> None:
    classifier = version.classifier
    # Two jobs may be making the first version of one name.
    Team.objects.select_for_update(no_key=True).get(pk=classifier.team_id)
    if classifier.stage == Stage.BUILDING:
        classifier = model_named(classifier.name, classifier.dataset, classifier.team) or classifier
    lock(classifier)
    classifier.last_number += 1
    classifier.stage, classifier.settings = Stage.READY, version.settings
    classifier.save()
    version.classifier, version.number, version.stage = classifier, classifier.last_number, Stage.READY
    learnt = labels.identify(classifier, version.model.labels, version.revision)
    version.label_ids = [label.pk for label in learnt]
    version.colours = [label.colour for label in learnt]
    version.save()
    if not classifier.pinned or classifier.live_id is None:
        set_live(classifier, version)


def lock(classifier: Classifier) -> None:
    present = Classifier.objects.exclude(stage=Stage.DELETING).select_for_update(no_key=True)
    try:
        classifier.refresh_from_db(from_queryset=present)
    except Classifier.DoesNotExist:
        raise Refusal(f"The model “{classifier}” has been deleted.") from None


@transaction.atomic
def make_live(version: Version) -> None:
    """Choosing any but the newest version pins it, or the next training would undo the choice."""
    classifier = version.classifier
    lock(classifier)
    usable = classifier.versions.ready().filter(pruned=False)
    if not usable.filter(pk=version.pk).exists():
        raise Refusal(f"{version} has no word counts any more, so it cannot answer.")
    classifier.pinned = usable.filter(number__gt=version.number).exists()
    set_live(classifier, version)


def set_live(classifier: Classifier, version: Version) -> None:
    classifier.threshold = thresholds.work_out(classifier, version)
    classifier.live = version
    classifier.save(update_fields=["live", "pinned", "threshold"])
