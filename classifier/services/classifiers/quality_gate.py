"""Telling when a new version is clearly worse than the live one, and what changed in between."""

from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import Q

from classifier.models import Change, Classifier, Version
from classifier.services.classifiers import comparing
from classifier.services.data import history

# On many examples, a loss too small to matter can still be beyond chance.
LEAST_LOSS = 0.01
CHANGES_NAMED = 8


@dataclass(frozen=True)
class QualityDrop:
    """How a version did beside the one numbered `against`, on the `examples` whose labels did not change.

    `revision` and `open_revisions` say what that other version had learnt from.
    """

    against: int
    examples: int
    accuracy_before: float
    accuracy_after: float
    revision: int
    open_revisions: list[int]


@dataclass(frozen=True)
class WorseVersion:
    """A version that is clearly worse, until someone decides about it or a better one comes.

    `changes` are the largest that still stand between the two versions. `others` counts the rest.
    `undone` is the largest that the version learnt from and that has been undone since.
    """

    version: Version
    setback: QualityDrop
    changes: list[Change]
    others: int
    undone: Change | None

    @property
    def is_live(self) -> bool:
        """Whether the doubted version is the one that answers."""
        return self.version.classifier.live_id == self.version.pk

    @property
    def can_roll_back(self) -> bool:
        """Whether the version that it was compared with can still answer."""
        usable = self.version.classifier.versions.ready().filter(pruned=False)
        return usable.filter(number=self.setback.against).exists()


def measure(version: Version, live: Version) -> dict[str, object] | None:
    """A `QualityDrop` as JSON if the version is clearly worse than the live one, and otherwise None."""
    before = live.evaluations.filter(file_name="").first()
    after = version.evaluations.filter(file_name="").first()
    if before is None or after is None or live.revision is None or live.number is None:
        return None
    verdicts = comparing.clear_loss(before, after)
    if verdicts is None or verdicts.reports is None:
        return None
    was = verdicts.reports[0]["accuracy"]
    now = verdicts.reports[1]["accuracy"]
    if was - now < LEAST_LOSS:
        return None
    return asdict(QualityDrop(live.number, verdicts.shared, was, now, live.revision, live.open_revisions))


def worse_version_of(classifier: Classifier) -> WorseVersion | None:
    """The model's version that awaits a decision, if there is one."""
    if classifier.doubted_id is None or classifier.dataset is None:
        return None
    version = (
        classifier.versions.ready().defer("model_json", "telling").filter(pk=classifier.doubted_id).first()
    )
    if version is None or version.setback is None:
        return None
    setback = QualityDrop(**version.setback)
    later = Q(revision__gt=setback.revision) | Q(revision__in=setback.open_revisions)
    between = history.changes(classifier.dataset).filter(later, revision__lte=version.revision or 0)
    # A change and its undoing cancel out.
    standing = between.filter(undone_by=None).exclude(
        undoes__revision__gt=setback.revision, details__redo=False
    )
    largest = list(standing.order_by("-size", "-revision")[:CHANGES_NAMED])
    undone = between.filter(undone_by__revision__gt=version.revision or 0, undone_by__undone_by=None)
    return WorseVersion(
        version, setback, largest, standing.count() - len(largest), undone.order_by("-size").first()
    )


@transaction.atomic
def dismiss(version: Version) -> None:
    """Stop warning of a version, and leave the live one as it is."""
    Classifier.objects.filter(pk=version.classifier_id, doubted=version).update(doubted=None)
