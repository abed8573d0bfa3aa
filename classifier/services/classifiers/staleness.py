"""How far a dataset has moved on since a version learnt from it."""

from dataclasses import dataclass

from django.db.models import Q, Sum

from classifier.bayes.table import ignoring
from classifier.models import Dataset, Example, Version

COUNTED_EXACTLY = 1_000


@dataclass(frozen=True)
class Drift:
    examples: int = 0
    columns: bool = False

    def __bool__(self) -> bool:
        return bool(self.examples or self.columns)


def drift_since(version: Version) -> Drift:
    """Count the examples that have changed since a version, and say whether the columns have.

    Past a thousand changes no example is read, so one that changed twice counts twice.
    """
    dataset = version.classifier.dataset
    revision = version.revision
    if dataset is None or revision is None:
        return Drift()
    if dataset.revision == revision and not version.open_revisions:
        return Drift()
    later = Q(revision__gt=revision) | Q(revision__in=version.open_revisions)
    changes = dataset.changes.filter(later, is_open=False)
    size = changes.aggregate(size=Sum("size", default=0))["size"]
    if 1 < size <= COUNTED_EXACTLY:
        size = _count_distinct(dataset, list(changes.filter(size__gt=0).values_list("revision", flat=True)))
    return Drift(size, has_other_columns(dataset, version))


def has_other_columns(dataset: Dataset, version: Version) -> bool:
    """Whether a retraining would read other columns than the version did."""
    model = version.model
    return ignoring(dataset.columns, model.settings.left_out) != model.columns


def _count_distinct(dataset: Dataset, revisions: list[int]) -> int:
    numbers = Example.objects.filter(dataset=dataset).values_list("number", flat=True)
    retired = numbers.filter(retired__isnull=False, retired__in=revisions)
    return len({*numbers.filter(added__in=revisions), *retired})
