"""Deleting hides a thing at once. Its rows follow in short steps, so that a million hold nobody up."""

from django.db import transaction
from django.db.models import Q, QuerySet

from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Job, Stage, Team, Version
from classifier.services.background import cleanup, jobs

# A small thing is gone before the request ends. The sweep removes the rest of a large one.
CLEARING_SECONDS = 1


def delete_team(team: Team) -> None:
    """Delete a team with all that it has, and fail its jobs."""
    with transaction.atomic():
        jobs.stop(team.jobs.all(), Job.State.FAILED, "Its team was deleted.")
        team.memberships.all().delete()
        _hide_classifiers(team.classifiers.all())
        team.datasets.update(stage=Stage.DELETING)
        Team.objects.filter(pk=team.pk).update(stage=Stage.DELETING)
    cleanup.clear(seconds=CLEARING_SECONDS)


def delete_dataset(dataset: Dataset) -> None:
    """Delete a dataset and the models that learn from it, and fail their jobs."""
    with transaction.atomic():
        jobs.stop(_jobs_of(dataset), Job.State.FAILED, f"The dataset “{dataset}” was deleted.")
        Dataset.objects.filter(pk=dataset.pk).update(stage=Stage.DELETING)
        _hide_classifiers(dataset.classifiers.all())
    cleanup.clear(seconds=CLEARING_SECONDS)


def delete_classifier(classifier: Classifier) -> None:
    """Delete a model with its versions, and fail its jobs."""
    with transaction.atomic():
        jobs.stop(_jobs_of(classifier), Job.State.FAILED, f"The model “{classifier}” was deleted.")
        _hide_classifiers(Classifier.objects.filter(pk=classifier.pk))
    cleanup.clear(seconds=CLEARING_SECONDS)


def downloads_of(doomed: Dataset | Classifier) -> QuerySet[Job]:
    """List the finished jobs whose files would be deleted with a dataset or model, the newest first."""
    with_files = _jobs_of(doomed).filter(state=Job.State.DONE, parent=None).exclude(output="")
    return with_files.only("output_name", "finished").order_by("-pk")


def _jobs_of(doomed: Dataset | Classifier) -> QuerySet[Job]:
    if isinstance(doomed, Classifier):
        return Job.objects.filter(classifier=doomed)
    return Job.objects.filter(Q(dataset=doomed) | Q(classifier__in=doomed.classifiers.all()))


def require_not_live(version: Version, classifier: Classifier) -> None:
    """Refuse to delete the version that answers for its model."""
    if classifier.live_id == version.pk:
        raise Refusal(f"{version} is live. Make another version live first, or delete the model.")


def delete_version(version: Version) -> None:
    """Delete a version that is not live."""
    with transaction.atomic():
        classifier = Classifier.objects.select_for_update().get(pk=version.classifier_id)
        require_not_live(version, classifier)
        Version.objects.filter(pk=version.pk).update(stage=Stage.DELETING)
    cleanup.clear(seconds=CLEARING_SECONDS)


def _hide_classifiers(classifiers: QuerySet[Classifier]) -> None:
    classifiers.update(stage=Stage.DELETING)
    Version.objects.filter(classifier__in=classifiers).update(stage=Stage.DELETING)
