"""Looking after a model once it is trained: pinning, pruning and renaming."""

from django.db import IntegrityError, transaction

from classifier.errors import Refusal
from classifier.models import Classifier, Job, Version
from classifier.services import cleaning
from classifier.services.background import cleanup
from classifier.services.classifiers import versions


@transaction.atomic
def pin(version: Version) -> None:
    """Make a version live, and keep it so when newer versions are trained."""
    versions.make_live(version)
    version.classifier.pinned = True
    version.classifier.save(update_fields=["pinned"])


@transaction.atomic
def unpin(classifier: Classifier) -> Version:
    """Make the newest sound version live, and let later ones take its place."""
    versions.lock(classifier)
    newest = versions.newest_sound(classifier)
    if newest is None:
        raise Refusal(f"“{classifier}” has no version that can answer. Train it first.")
    versions.make_live(newest)
    return newest


def prune(version: Version) -> None:
    """Remove a version's word counts, and keep its settings and evaluations."""
    with transaction.atomic():
        versions.lock(version.classifier)
        if version.classifier.live_id == version.pk:
            raise Refusal(f"{version} is live, so it needs its word counts.")
        Version.objects.filter(pk=version.pk).update(pruned=True)
    cleanup.clear(seconds=1)


def prune_older(classifier: Classifier) -> int:
    """Prune every version before the live one, and say how many that was."""
    with transaction.atomic():
        versions.lock(classifier)
        live = classifier.live.number if classifier.live else 0
        pruned = classifier.versions.ready().filter(pruned=False, number__lt=live).update(pruned=True)
    cleanup.clear(seconds=1)
    return pruned


def rename(classifier: Classifier, name: str) -> None:
    """Give a model another name."""
    name = cleaning.clean_name(name)
    try:
        with transaction.atomic():
            versions.lock(classifier)
            # Whoever waits for such a job will look for its version under the name that they gave.
            if classifier.jobs.active().filter(kind__in=[Job.Kind.TRAIN, Job.Kind.LOAD_MODEL]).exists():
                raise Refusal("A new version is being made. Rename the model once that has finished.")
            Classifier.objects.filter(pk=classifier.pk).update(name=name)
    except IntegrityError:
        raise Refusal(f"There is already a model “{name}”. Choose another name.", field="name") from None
    classifier.name = name
