"""The queue of unlabelled examples. What a person or a program holds, nobody else is handed."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from classifier.errors import Conflict
from classifier.models import Change, Claim, Dataset, Example, Handout, Origin, User, Version
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import examples, history, label_book, revisions, searching, undoing
from classifier.services.review import random_draws, suggestions

CLAIM_LIFE = timedelta(minutes=10)
CANDIDATES = 200
RECENT = 1_000
LOOKED_BACK = 20
HANDFUL = 10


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


def waiting(dataset: Dataset, user: User | None) -> ExampleQuerySet:
    """The unlabelled examples that nobody holds, and that this person has not skipped."""
    skipped = dataset.skips.filter(user=user).values("number")
    return (
        unlabelled(dataset).exclude(number__in=claims(dataset).values("number")).exclude(number__in=skipped)
    )


def is_a_handful(dataset: Dataset) -> bool:
    """Whether so few are left that, with no model to rank them, they may as well come in order."""
    return dataset.unlabelled <= HANDFUL


def take_next(
    dataset: Dataset, user: User, version: Version | None = None, *, in_order: bool = False
) -> Example | None:
    """Claim an example for a person, or renew the claim on the one that they hold.

    Four in five are those that the version is least certain of. With no version, all are drawn at random.
    """
    taken = _take(dataset, 1, version, user=user, in_order=in_order)
    return taken[0] if taken else None


def take_for_token(dataset: Dataset, token_id: int, count: int, version: Version | None) -> list[Example]:
    """Claim several examples for a program, as `take_next` would one after another."""
    return _take(dataset, count, version, token_id=token_id)


def _take(
    dataset: Dataset,
    count: int,
    version: Version | None,
    *,
    user: User | None = None,
    token_id: int | None = None,
    in_order: bool = False,
) -> list[Example]:
    own = dataset.claims.filter(Q(user=user, token_id=token_id))
    # Ranking can take a while, so it is done before anything is locked.
    hardest = _hardest(dataset, version, count, user) if version and not in_order else []
    with transaction.atomic():
        revisions.lock(dataset)
        dataset.claims.filter(expires__lte=timezone.now()).delete()
        numbers = _among(
            unlabelled(dataset), list(own.order_by("pk").values_list("number", flat=True)), count
        )
        free = waiting(dataset, user)
        wanted = count - len(numbers)
        if in_order or (version is None and is_a_handful(dataset)):
            new = dict.fromkeys(free.values_list("number", flat=True)[:wanted], Origin.IN_ORDER)
        else:
            new = _mix(dataset, free, hardest, wanted)
        _record(dataset, new)
        numbers += new
        _claim(dataset, numbers, user=user, token_id=token_id)
        found = {example.number: example for example in unlabelled(dataset).filter(number__in=numbers)}
    return [found[number] for number in numbers]


def _hardest(dataset: Dataset, version: Version, count: int, user: User | None) -> list[int]:
    """The numbers that may be handed out as hard, the least certain first."""
    free = waiting(dataset, user)
    reserved = set(random_draws.reserved(dataset, free))
    ranked = [number for number in suggestions.ranked(version, dataset, user=user) if number not in reserved]
    if len(_among(free, ranked, count)) == count:
        return ranked
    window = suggestions.rank_window(version, dataset, free.exclude(number__in=reserved), user=user)
    return list(dict.fromkeys([*ranked, *window]))


def _mix(dataset: Dataset, free: ExampleQuerySet, hardest: Sequence[int], count: int) -> dict[int, Origin]:
    """Choose the next examples, each with why. Where there is no hard one, one is drawn."""
    hard = _among(free, hardest, count)
    handed_out = dataset.handouts.count()
    turns = []
    for place in range(count):
        is_drawn = random_draws.is_due(handed_out + place) or not hard
        turns.append(None if is_drawn else hard.pop(0))
    others = free.exclude(number__in=[number for number in turns if number])
    drawn = random_draws.upcoming(dataset, others, turns.count(None))
    chosen = {}
    for number in turns:
        if number:
            chosen[number] = Origin.HARD
        elif drawn:
            chosen[drawn.pop(0)] = Origin.DRAWN
    return chosen


def _among(rows: ExampleQuerySet, numbers: Sequence[int], count: int) -> list[int]:
    """The first few of these numbers that the rows have."""
    found: list[int] = []
    for start in range(0, len(numbers), CANDIDATES):
        if len(found) >= count:
            break
        candidates = numbers[start : start + CANDIDATES]
        present = set(rows.filter(number__in=candidates).values_list("number", flat=True))
        found += [number for number in candidates if number in present]
    return found[:count]


def _record(dataset: Dataset, origins: Mapping[int, Origin]) -> None:
    dataset.handouts.filter(number__in=origins).delete()
    Handout.objects.bulk_create(
        Handout(dataset=dataset, number=number, origin=origin) for number, origin in origins.items()
    )


def _claim(
    dataset: Dataset, numbers: Sequence[int], *, user: User | None, token_id: int | None = None
) -> None:
    """Replace all that a person or a token holds. Call it with the dataset locked."""
    now = timezone.now()
    dataset.claims.filter(Q(user=user, token_id=token_id) | Q(expires__lte=now)).delete()
    Claim.objects.bulk_create(
        Claim(dataset=dataset, user=user, token_id=token_id, number=number, expires=now + CLAIM_LIFE)
        for number in numbers
    )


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
    dataset = change.dataset
    dataset.claims.filter(user=user).delete()
    restored = list(revisions.added_by(made).values_list("number", flat=True)[:1])
    _claim(dataset, _among(waiting(dataset, user), restored, 1), user=user)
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
            answers=live.answers,
            added=made.revision,
            **live.source,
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
