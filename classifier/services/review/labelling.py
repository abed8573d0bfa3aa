"""The queue of unlabelled examples. Each person holds one at a time, and nobody else is handed it."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from classifier.models import Change, Claim, Dataset, Example, User, Version
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import history, revisions, searching, undoing
from classifier.services.review import suggestions

CLAIM_LIFE = timedelta(minutes=10)
CANDIDATES = 200
RECENT = 1_000


def unlabelled(dataset: Dataset) -> ExampleQuerySet:
    return searching.Search(unlabelled=True).matches(dataset)


def claims(dataset: Dataset) -> QuerySet[Claim]:
    return dataset.claims.filter(expires__gt=timezone.now())


def held(dataset: Dataset, user: User) -> Example | None:
    claim = claims(dataset).filter(user=user).first()
    return unlabelled(dataset).filter(number=claim.number).first() if claim else None


def waiting(dataset: Dataset, user: User) -> ExampleQuerySet:
    """Those that nobody else holds, and that this person has not skipped."""
    taken = claims(dataset).exclude(user=user).values("number")
    skipped = dataset.skips.filter(user=user).values("number")
    return unlabelled(dataset).exclude(number__in=taken).exclude(number__in=skipped)


def take_next(dataset: Dataset, user: User, version: Version | None = None) -> Example | None:
    """The example that the version is least certain of or, without one, the first."""
    if example := held(dataset, user):
        return take(dataset, user, [example.number])
    if version is None:
        return take(dataset, user)
    return (
        take(dataset, user, suggestions.ranked(version, dataset, user=user))
        or take(dataset, user, suggestions.rank_window(version, dataset, waiting(dataset, user), user=user))
        or take(dataset, user)
    )


@transaction.atomic
def take(dataset: Dataset, user: User, numbers: Sequence[int] | None = None) -> Example | None:
    """Claim the first of these that is waiting."""
    revisions.lock(dataset)
    now = timezone.now()
    dataset.claims.filter(Q(user=user) | Q(expires__lte=now)).delete()
    free = waiting(dataset, user)
    example = free.first() if numbers is None else first_among(free, numbers)
    if example:
        dataset.claims.create(user=user, number=example.number, expires=now + CLAIM_LIFE)
    return example


def first_among(examples: ExampleQuerySet, numbers: Sequence[int]) -> Example | None:
    for start in range(0, len(numbers), CANDIDATES):
        candidates = numbers[start : start + CANDIDATES]
        if found := list(examples.filter(number__in=candidates).values_list("number", flat=True)):
            return examples.get(number=min(found, key=candidates.index))
    return None


@transaction.atomic
def skip(dataset: Dataset, user: User, number: int) -> None:
    """Others may still be handed it."""
    dataset.skips.get_or_create(user=user, number=number)
    dataset.claims.filter(user=user, number=number).delete()


def skipped(dataset: Dataset, user: User) -> int:
    return unlabelled(dataset).filter(number__in=dataset.skips.filter(user=user).values("number")).count()


def bring_back_skipped(dataset: Dataset, user: User) -> None:
    dataset.skips.filter(user=user).delete()


def last_labelled(dataset: Dataset, user: User) -> Change | None:
    """The person's latest change to one example's label that still stands."""
    recent = history.changes(dataset).filter(revision__gt=dataset.revision - RECENT)
    return recent.filter(user=user, kind=Change.Kind.RELABEL, size=1, undone_by=None).first()


@transaction.atomic
def take_back(change: Change, user: User) -> Change:
    """Undo a label, and hand the person that example again."""
    made = undoing.undo(change, user=user)
    take(change.dataset, user, list(revisions.added_by(made).values_list("number", flat=True)[:1]))
    return made
