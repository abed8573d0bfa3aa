"""The queue of unlabelled examples. Each person holds one at a time, and nobody else is handed it."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from classifier.errors import Conflict
from classifier.models import Change, Claim, Dataset, Example, User, Version
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import examples, history, label_book, revisions, searching, undoing
from classifier.services.review import suggestions

CLAIM_LIFE = timedelta(minutes=10)
CANDIDATES = 200
RECENT = 1_000
LOOKED_BACK = 20


def unlabelled(dataset: Dataset) -> ExampleQuerySet:
    """The examples that have no label, in order."""
    return searching.Search(unlabelled=True).matches(dataset)


def claims(dataset: Dataset) -> QuerySet[Claim]:
    """The claims that have not expired."""
    return dataset.claims.filter(expires__gt=timezone.now())


def held(dataset: Dataset, user: User) -> Example | None:
    """The example that this person holds, if it is still unlabelled."""
    claim = claims(dataset).filter(user=user).first()
    return unlabelled(dataset).filter(number=claim.number).first() if claim else None


def waiting(dataset: Dataset, user: User) -> ExampleQuerySet:
    """The unlabelled examples that nobody else holds, and that this person has not skipped."""
    taken = claims(dataset).exclude(user=user).values("number")
    skipped = dataset.skips.filter(user=user).values("number")
    return unlabelled(dataset).exclude(number__in=taken).exclude(number__in=skipped)


def take_next(dataset: Dataset, user: User, version: Version | None = None) -> Example | None:
    """Claim the example that the version is least certain of or, without a version, the first."""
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
    example = free.first() if numbers is None else _first_among(free, numbers)
    if example:
        dataset.claims.create(user=user, number=example.number, expires=now + CLAIM_LIFE)
    return example


def _first_among(rows: ExampleQuerySet, numbers: Sequence[int]) -> Example | None:
    for start in range(0, len(numbers), CANDIDATES):
        candidates = numbers[start : start + CANDIDATES]
        if found := list(rows.filter(number__in=candidates).values_list("number", flat=True)):
            return rows.get(number=min(found, key=candidates.index))
    return None


@transaction.atomic
def skip(dataset: Dataset, user: User, number: int) -> None:
    """Pass over an example. Others may still be handed it."""
    dataset.skips.get_or_create(user=user, number=number)
    dataset.claims.filter(user=user, number=number).delete()


def skipped(dataset: Dataset, user: User) -> int:
    """Count the unlabelled examples that this person has skipped."""
    return unlabelled(dataset).filter(number__in=dataset.skips.filter(user=user).values("number")).count()


def bring_back_skipped(dataset: Dataset, user: User) -> None:
    """Put the examples that this person skipped back in their queue."""
    dataset.skips.filter(user=user).delete()


@transaction.atomic
def give_label(seen: Example, label: str, *, user: User) -> Example:
    """Label the example that was shown. An edit of its text alone since then does not stand in the way."""
    revisions.lock(seen.dataset)
    live = _live(seen)
    if live and live.label == seen.label:
        seen = live
    return examples.relabel(seen, label, user=user)


def last_labelled(dataset: Dataset, user: User) -> Change | None:
    """Find the person's latest change to one example's label that still stands."""
    recent = history.changes(dataset).filter(revision__gt=dataset.revision - RECENT)
    own = recent.filter(user=user, kind=Change.Kind.RELABEL, size=1, undone_by=None)
    return next((change for change in own[:LOOKED_BACK] if _still_labelled(change)), None)


@transaction.atomic
def take_back(change: Change, user: User) -> Change:
    """Undo a label, keeping any later edit of the text, and hand the person that example again."""
    try:
        made = undoing.undo(change, user=user)
    except undoing.Collision:
        made = _undo_the_label_alone(change, user)
    take(change.dataset, user, list(revisions.added_by(made).values_list("number", flat=True)[:1]))
    return made


def _undo_the_label_alone(change: Change, user: User) -> Change:
    with revisions.change(change.dataset, Change.Kind.UNDO, "", user=user) as made:
        live = _still_labelled(change) if change.size == 1 else None
        if live is None:
            raise Conflict("Nothing was undone, because that example has been relabelled or deleted since.")
        undoing.describe(made, change)
        examples.retire(live, made)
        Example.objects.create(
            dataset=change.dataset,
            number=live.number,
            cells_json=live.cells_json,
            written_json=live.written_json,
            label=_label_today(revisions.retired_by(change).get(), change),
            origin=live.origin,
            added=made.revision,
        )
    return made


def _still_labelled(change: Change) -> Example | None:
    """Give the example that a change labelled, if it has that label still."""
    labelled = revisions.added_by(change).first()
    if labelled is None or labelled.retired is None:
        return labelled
    live = _live(labelled)
    return live if live and live.label == _label_today(labelled, change) else None


def _label_today(row: Example, change: Change) -> str | None:
    if row.label is None:
        return None
    return label_book.renames_since(change.dataset, change.revision).get(row.label, row.label)


def _live(row: Example) -> Example | None:
    return Example.objects.live(row.dataset).filter(number=row.number).first()
