"""How far a dataset has moved on since a version learnt from it."""

from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from classifier.models import Change, Dataset, Example, Version

COUNTED_EXACTLY = 1_000


@dataclass(frozen=True)
class Drift:
    examples: int = 0
    columns: bool = False

    def __bool__(self) -> bool:
        return bool(self.examples or self.columns)


def since(version: Version) -> Drift:
    """Past a thousand changes, an example that changed twice counts twice: no example is read."""
    dataset, revision = version.classifier.dataset, version.revision
    if dataset is None or revision is None or (dataset.revision == revision and not version.open_revisions):
        return Drift()
    later = Q(revision__gt=revision) | Q(revision__in=version.open_revisions)
    changes = dataset.changes.filter(later, is_open=False)
    sums = changes.aggregate(
        size=Sum("size", default=0), columns=Count("pk", filter=Q(kind=Change.Kind.COLUMNS))
    )
    size = sums["size"]
    if 1 < size <= COUNTED_EXACTLY:
        size = distinct_examples(dataset, list(changes.filter(size__gt=0).values_list("revision", flat=True)))
    return Drift(size, bool(sums["columns"]) and dataset.columns != version.model.columns)


def distinct_examples(dataset: Dataset, revisions: list[int]) -> int:
    numbers = Example.objects.filter(dataset=dataset).values_list("number", flat=True)
    retired = numbers.filter(retired__isnull=False, retired__in=revisions)
    return len({*numbers.filter(added__in=revisions), *retired})
