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
    """Make the newest sound version live, and let later ones take its place.

    One that learnt from a change that has since been undone is passed over.
    """
    versions.lock(classifier)
    sound = versions.sound_versions(classifier).defer("model_json", "telling")
    if not sound:
        raise Refusal(f"“{classifier}” has no version that can answer. Train it first.")
    undone = _undone_since_live(classifier)
    untainted = (each for each in sound if not any(each.revision in span for span in undone))
    newest = next(untainted, sound[0])
    versions.make_live(newest)
    classifier.pinned = False
    classifier.save(update_fields=["pinned"])
    return newest


def _undone_since_live(classifier: Classifier) -> list[range]:
    """For each change after the live version that stands undone, the revisions at which it held."""
    live = classifier.live
    if classifier.dataset is None or live is None or live.revision is None:
        return []
    undos = classifier.dataset.changes.filter(is_open=False, undoes__revision__gt=live.revision)
    undone_at = dict(undos.values_list("undoes__revision", "revision"))

    def stands(revision: int) -> bool:
        return revision not in undone_at or not stands(undone_at[revision])

    return [range(change, undo) for change, undo in undone_at.items() if not stands(change)]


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
