"""Removing, in short steps, what was deleted and what failed jobs left behind. None of it is visible."""

import copy
import re
import time
from collections.abc import Iterator
from datetime import timedelta

from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from classifier.models import (
    Change,
    Classifier,
    Dataset,
    Example,
    ExampleVector,
    Job,
    Prediction,
    PredictionSet,
    Receipt,
    SavedInput,
    Stage,
    Team,
    TextVector,
    Upload,
    Version,
    WordCount,
    Worker,
    bulk,
)
from classifier.services import message_deletion, originals, uploads
from classifier.services.background import broker, shards

FILE_LIFE = timedelta(days=7)

DELETING = Q(stage=Stage.DELETING)
BUILDING = Q(stage=Stage.BUILDING)
ABANDONED = ~Exists(Job.objects.active().filter(pk=OuterRef("job"), attempt=OuterRef("attempt")))
UNUSED_PREDICTIONS = Q(is_spare=True) | Q(version__pruned=True) | Q(version__stage=Stage.DELETING)


def clear(seconds: float = float("inf")) -> None:
    """Remove what is deleted or abandoned, for about this long. The sweep carries on from there."""
    deadline = time.monotonic() + seconds
    for _ in steps():
        if time.monotonic() > deadline:
            return


def clear_earlier_attempts(job: Job) -> None:
    """Discard a job's open changes before it starts again, or an import's numbers would leave a gap."""
    for change in Change.objects.filter(job=job, attempt__lt=job.attempt, is_open=True):
        for _ in _discard_change(change):
            pass


def steps() -> Iterator[None]:
    """Do the clearing, and yield wherever it may be left off."""
    shards.remove_unused_files()
    for change in Change.objects.filter(ABANDONED, is_open=True):
        yield from _discard_change(change)
    for classifier in Classifier.objects.filter(DELETING).only("pk"):
        yield from message_deletion.delete_in_steps(classifier.submissions.all())
    yield from originals.remove_unowned_in_steps()
    for predictions in PredictionSet.objects.filter(UNUSED_PREDICTIONS):
        yield from bulk.delete(Prediction.objects.filter(set=predictions))
        predictions.delete()
    for version in Version.objects.filter(DELETING | BUILDING & ABANDONED).only("pk"):
        yield from remove_learning(version)
        version.delete()
    for classifier in Classifier.objects.filter(DELETING | BUILDING, versions=None):
        remove_files(classifier.jobs.all())
        classifier.delete()
    for dataset in Dataset.objects.filter(DELETING, classifiers=None):
        yield from bulk.delete(TextVector.objects.filter(dataset=dataset))
        yield from bulk.delete(Example.objects.filter(dataset=dataset))
        remove_files(dataset.jobs.all())
        dataset.delete()
    for dataset in Dataset.objects.filter(BUILDING, changes=None):
        dataset.delete()
    for team in Team.objects.filter(DELETING, datasets=None, classifiers=None):
        remove_files(team.jobs.all())
        uploads.discard(team.uploads.all())
        team.delete()
    counted = Exists(WordCount.objects.filter(version=OuterRef("pk")))
    for version in Version.objects.filter(counted, pruned=True).only("pk"):
        yield from remove_learning(version)


def remove_learning(version: Version) -> Iterator[None]:
    """Remove the vectors that only this version had, those among its totals, and last its word counts."""
    yield from bulk.delete(_vectors_of_only(version))
    yield from bulk.delete(ExampleVector.objects.filter(version=version))
    emptied = copy.deepcopy(version.model_json)
    if meaning := emptied.get("meaning"):
        meaning |= {"slopes": "", "landmarks": ""}
    for part in emptied.get("counted", ()):
        if recipe := part["reading"].get("recipe"):
            recipe.pop("recurring_lines", None)
    if emptied != version.model_json:
        Version.objects.filter(pk=version.pk).update(model_json=emptied)
    yield from bulk.delete(WordCount.objects.filter(version=version))


def _vectors_of_only(version: Version) -> QuerySet[TextVector]:
    dataset = Version.objects.filter(pk=version.pk).values("classifier__dataset")
    links = ExampleVector.objects.filter(version__classifier__dataset__in=dataset)
    unshared = (
        links.filter(version=version)
        .values("digest")
        .difference(links.exclude(version=version).values("digest"))
    )
    return TextVector.objects.filter(dataset__in=dataset, digest__in=unshared)


def _discard_change(change: Change) -> Iterator[None]:
    """Remove the rows that an open change added, and bring back those that it retired."""
    examples = Example.objects.filter(dataset_id=change.dataset_id)
    yield from bulk.delete(examples.filter(added=change.revision))
    yield from bulk.update(examples.filter(retired=change.revision), retired=None)
    with transaction.atomic():
        dataset = Dataset.objects.filter(pk=change.dataset_id)
        list(dataset.select_for_update())
        dataset.update(
            last_number=examples.aggregate(last=Max("number", default=0))["last"],
            # Its revision is never used again, since another process may still be discarding it.
            revision=Greatest("revision", change.revision),
        )
        change.delete()


def remove_files(jobs: QuerySet[Job]) -> None:
    """Delete these jobs' uploads and outputs."""
    uploads.discard(Upload.objects.filter(jobs__in=jobs))
    remove_outputs(jobs)


def remove_outputs(jobs: QuerySet[Job]) -> None:
    """Delete the files that these jobs made."""
    for job in jobs.exclude(output=""):
        job.output.delete(save=False)
        Job.objects.filter(pk=job.pk).update(output="")


def expire() -> None:
    """Delete the files and rows that are kept only for a time."""
    now = timezone.now()
    remove_files(Job.objects.filter(finished__lt=now - FILE_LIFE))
    uploads.discard(Upload.objects.filter(created__lt=now - FILE_LIFE, jobs=None))
    Worker.objects.filter(seen__lt=now - timedelta(days=1)).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    Receipt.objects.filter(expires__lt=now).delete()
    SavedInput.objects.filter(expires__lt=now).delete()
    Job.objects.filter(parent__finished__lt=now - FILE_LIFE).delete()
    broker.prune()
    for name in stray_files(older_than=FILE_LIFE):
        default_storage.delete(name)


def stray_files(older_than: timedelta) -> Iterator[str]:
    """Name the stored files that no row names, as after a kill in mid-write or a restore."""
    named = {name for model in apps.get_models() for name in uploads.file_names(model)}
    for name in set(default_storage.listdir("")[1]) - named:
        is_ours = re.fullmatch("[0-9a-f]{32}", name)
        if is_ours and default_storage.get_modified_time(name) < timezone.now() - older_than:
            yield name
