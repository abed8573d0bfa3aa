"""Deleting hides a thing at once. Its rows follow in short steps, so that a million hold nobody up."""

from django.db import transaction
from django.db.models import Q, QuerySet

from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Job, Stage, Team, Version
from classifier.services.background import cleanup, jobs


def delete_team(team: Team) -> None:
    with transaction.atomic():
        jobs.stop(team.jobs.all(), Job.State.FAILED, "Its team was deleted.")
        team.memberships.all().delete()
        hide_classifiers(team.classifiers.all())
        team.datasets.update(stage=Stage.DELETING)
        Team.objects.filter(pk=team.pk).update(stage=Stage.DELETING)
    cleanup.clear(seconds=1)


def delete_dataset(dataset: Dataset) -> None:
    with transaction.atomic():
        users = Job.objects.filter(Q(dataset=dataset) | Q(classifier__in=dataset.classifiers.all()))
        jobs.stop(users, Job.State.FAILED, f"The dataset “{dataset}” was deleted.")
        Dataset.objects.filter(pk=dataset.pk).update(stage=Stage.DELETING)
        hide_classifiers(dataset.classifiers.all())
    cleanup.clear(seconds=1)


def delete_classifier(classifier: Classifier) -> None:
    with transaction.atomic():
        jobs.stop(classifier.jobs.all(), Job.State.FAILED, f"The model “{classifier}” was deleted.")
        hide_classifiers(Classifier.objects.filter(pk=classifier.pk))
    cleanup.clear(seconds=1)


def require_not_live(version: Version, classifier: Classifier) -> None:
    """Refuse to delete the version that answers for its model."""
    if classifier.live_id == version.pk:
        raise Refusal(f"{version} is live. Make another version live first, or delete the model.")


def delete_version(version: Version) -> None:
    with transaction.atomic():
        classifier = Classifier.objects.select_for_update().get(pk=version.classifier_id)
        require_not_live(version, classifier)
        Version.objects.filter(pk=version.pk).update(stage=Stage.DELETING)
    cleanup.clear(seconds=1)


def hide_classifiers(classifiers: QuerySet[Classifier]) -> None:
    classifiers.update(stage=Stage.DELETING)
    Version.objects.filter(classifier__in=classifiers).update(stage=Stage.DELETING)
