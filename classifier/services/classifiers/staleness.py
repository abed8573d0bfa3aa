"""How far a dataset has moved on since a version learnt from it."""

from dataclasses import dataclass

from django.db.models import F, Q, QuerySet, Sum

from classifier import bayes
from classifier.bayes.table import ignoring
from classifier.models import Change, Dataset, Example, Version
from classifier.services.classifiers.piles import sources

COUNTED_EXACTLY = 1_000


@dataclass(frozen=True)
class Drift:
    examples: int = 0
    columns: bool = False
    descriptions: bool = False

    def __bool__(self) -> bool:
        return bool(self.examples or self.columns or self.descriptions)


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
    changes = changes_since(version, dataset)
    size = changes.aggregate(size=Sum("size", default=0))["size"]
    if 1 < size <= COUNTED_EXACTLY:
        revisions = list(changes.filter(size__gt=0).values_list("revision", flat=True))
        # Renaming a label that examples hold by key rewrites none of them.
        size = _count_distinct(dataset, revisions) or size
    return Drift(size, has_other_columns(dataset, version), has_other_descriptions(version, changes))


def changes_since(version: Version, dataset: Dataset) -> QuerySet[Change]:
    """The changes that the version has not seen, without any that was wholly undone, or its undoing.

    Those that concern only another question are left out too, and so is accepting predictions.
    """
    later = Q(revision__gt=version.revision) | Q(revision__in=version.open_revisions)
    of_its_question = Q(question=None) | Q(question=version.classifier.question_id)
    changes = dataset.changes.filter(later, of_its_question, is_open=False)
    undos = changes.filter(undoes__in=changes, size=F("undoes__size")).order_by("-revision")
    cancelled: set[int] = set()
    for undo, undone in undos.values_list("pk", "undoes"):
        if undo not in cancelled:
            cancelled |= {undo, undone}
    unlearnt = dataset.changes.filter(kind=Change.Kind.RELABEL, details__has_key="predicted")
    return changes.exclude(pk__in=cancelled).exclude(pk__in=unlearnt).exclude(undoes__in=unlearnt)


def has_other_columns(dataset: Dataset, version: Version) -> bool:
    """Whether a retraining would read other columns than the version did."""
    model = version.model
    columns = ignoring(dataset.columns, model.settings.left_out)
    known = len(model.columns)
    return columns[:known] != model.columns or any(
        each.is_feature or each.is_date for each in columns[known:]
    )


def has_other_descriptions(version: Version, unseen: QuerySet[Change]) -> bool:
    """Whether these changes describe labels, and a retraining would learn from descriptions."""
    question = version.classifier.question
    if question is None or not unseen.filter(details__has_key="descriptions").exists():
        return False
    return not sources.obstacle(question, bayes.Settings.from_json(version.settings))


def _count_distinct(dataset: Dataset, revisions: list[int]) -> int:
    numbers = Example.objects.filter(dataset=dataset).values_list("number", flat=True)
    retired = numbers.filter(retired__isnull=False, retired__in=revisions)
    return len({*numbers.filter(added__in=revisions), *retired})
