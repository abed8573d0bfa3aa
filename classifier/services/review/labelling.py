"""The queue of examples that wait for an answer. What a person or a program holds, nobody else is handed.

A pass through it asks all of a dataset's questions, or `only` one.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from classifier.models import Claim, Dataset, Example, Handout, Origin, Question, Skip, User, Version
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import revisions, searching
from classifier.services.data.questions import answers
from classifier.services.review import central_first, random_draws, suggestions

CLAIM_LIFE = timedelta(minutes=10)
CANDIDATES = 200
HANDFUL = 10


def asked(dataset: Dataset, only: Question | None) -> list[Question]:
    """The questions of a pass, with their tallies as they are now."""
    shown = dataset.shown_questions
    return [question for question in shown if question == only] or shown


def unanswered(questions: Sequence[Question], skips: QuerySet[Skip] | None = None) -> ExampleQuerySet:
    """The examples that lack an answer to one of these questions, in order. A skipped one does not count."""
    dataset = questions[0].dataset
    if len(questions) == 1:  # This can use an index.
        rows = searching.Search(unlabelled=True, question=questions[0].pk).matches(dataset)
        return rows.exclude(_is_skipped(questions[0], skips))
    is_open = [answers.Reader(each).is_unanswered() & ~_is_skipped(each, skips) for each in questions]
    return Example.objects.live(dataset).filter(Q(*is_open, _connector=Q.OR)).order_by("number")


def _is_skipped(question: Question, skips: QuerySet[Skip] | None) -> Q:
    return Q() if skips is None else Q(number__in=skips.filter(question=question).values("number"))


def open_in(example: Example, questions: Sequence[Question]) -> list[Question]:
    """Those of the questions that this example has no answer to."""
    return [question for question in questions if answers.stored_in(example, question) is None]


def claims(dataset: Dataset) -> QuerySet[Claim]:
    """The claims that have not expired."""
    return dataset.claims.filter(expires__gt=timezone.now())


def held(dataset: Dataset, user: User, only: Question | None = None) -> Example | None:
    """The example that this person holds, if it still lacks an answer."""
    claim = claims(dataset).filter(user=user).first()
    return unanswered(asked(dataset, only)).filter(number=claim.number).first() if claim else None


def waiting(dataset: Dataset, user: User, only: Question | None = None) -> ExampleQuerySet:
    """The examples that nobody holds, and that lack an answer which this person has not skipped."""
    return _unclaimed(dataset, unanswered(asked(dataset, only), dataset.skips.filter(user=user)))


def _unclaimed(dataset: Dataset, rows: ExampleQuerySet) -> ExampleQuerySet:
    return rows.exclude(number__in=claims(dataset).values("number"))


def is_a_handful(questions: Sequence[Question]) -> bool:
    """Whether so few are left that, with no model to rank them, they may as well come in order."""
    return random_draws.least_waiting(questions) <= HANDFUL


def take_next(
    dataset: Dataset,
    user: User,
    version: Version | None = None,
    *,
    in_order: bool = False,
    at_random: bool = False,
    only: Question | None = None,
) -> Example | None:
    """Claim an example for a person, or renew the claim on the one that they hold.

    Four in five are central at first, and later those that the version is least certain of.
    The others, and all where there is neither kind or `at_random` asks for it, are drawn at random.
    """
    skips = dataset.skips.filter(user=user)
    taken = _take(asked(dataset, only), skips, 1, version, user=user, in_order=in_order, at_random=at_random)
    return taken[0] if taken else None


def take_for_token(
    dataset: Dataset, token_id: int, count: int, version: Version | None, only: Question | None = None
) -> list[Example]:
    """Claim several examples for a program, as `take_next` would one after another.

    A program that names a question is also given the examples in which it left that unanswered.
    """
    questions = asked(dataset, only)
    skips = dataset.skips.filter(token_id=token_id) if len(questions) > 1 else None
    return _take(questions, skips, count, version, token_id=token_id)


def _take(
    questions: Sequence[Question],
    skips: QuerySet[Skip] | None,
    count: int,
    version: Version | None,
    *,
    user: User | None = None,
    token_id: int | None = None,
    in_order: bool = False,
    at_random: bool = False,
) -> list[Example]:
    dataset = questions[0].dataset
    own = dataset.claims.filter(Q(user=user, token_id=token_id))
    # Ranking can take a while, so it is done before anything is locked.
    instructive = {} if in_order or at_random else _instructive(questions, skips, version, count, user)
    with transaction.atomic():
        revisions.lock(dataset)
        dataset.claims.filter(expires__lte=timezone.now()).delete()
        rows = unanswered(questions, skips)
        numbers = _among(rows, list(own.order_by("pk").values_list("number", flat=True)), count)
        free = _unclaimed(dataset, rows)
        wanted = count - len(numbers)
        if in_order or (version is None and is_a_handful(questions)):
            new = dict.fromkeys(free.values_list("number", flat=True)[:wanted], Origin.IN_ORDER)
        else:
            new = _mix(questions, free, version, instructive, wanted)
        numbers += new
        _claim(dataset, numbers, user=user, token_id=token_id)
        found = {example.number: example for example in rows.filter(number__in=numbers)}
        _record(questions, {found[number]: origin for number, origin in new.items()})
    return [found[number] for number in numbers]


def _instructive(
    questions: Sequence[Question],
    skips: QuerySet[Skip] | None,
    version: Version | None,
    count: int,
    user: User | None,
) -> dict[int, Origin]:
    """The numbers that would teach most, in order, each with why."""
    leading = central_first.leading(questions)
    order = central_first.ordered(leading)
    if not order and version is None:
        return {}
    free = _unclaimed(leading.dataset, unanswered(questions, skips))
    reserved = set(random_draws.reserved(questions, free))
    central = _among(free, [number for number in order if number not in reserved], count + CANDIDATES // 2)
    if version is None or (len(central) >= count and central_first.is_early(leading)):
        return dict.fromkeys(central, Origin.CENTRAL)
    hardest = _hardest(questions, skips, version, count, user, reserved)
    return dict.fromkeys(hardest, Origin.HARD) or dict.fromkeys(central, Origin.CENTRAL)


def _hardest(
    questions: Sequence[Question],
    skips: QuerySet[Skip] | None,
    version: Version,
    count: int,
    user: User | None,
    reserved: set[int],
) -> list[int]:
    """The numbers that may be handed out as hard, the least certain first."""
    dataset = questions[0].dataset
    free = _unclaimed(dataset, unanswered([suggestions.question_of(version)], skips))
    ranked = [number for number in suggestions.ranked(version, dataset, user=user) if number not in reserved]
    if len(hardest := _among(free, ranked, count + CANDIDATES // 2)) >= count:
        return hardest
    window = suggestions.rank_window(version, dataset, free.exclude(number__in=reserved), user=user)
    return list(dict.fromkeys([*hardest, *window]))


def _mix(
    questions: Sequence[Question],
    free: ExampleQuerySet,
    version: Version | None,
    instructive: Mapping[int, Origin],
    count: int,
) -> dict[int, Origin]:
    """Choose the next examples, each with why. Where there is no instructive one, one is drawn."""
    chosen_first = _among(free, list(instructive), count)
    question = suggestions.question_of(version) if version else central_first.leading(questions)
    handed_out = Handout.objects.filter(question=question).count()
    turns = []
    for place in range(count):
        is_drawn = random_draws.is_due(handed_out + place) or not chosen_first
        turns.append(None if is_drawn else chosen_first.pop(0))
    others = free.exclude(number__in=[number for number in turns if number])
    drawn = random_draws.upcoming(questions, others, turns.count(None))
    chosen = {}
    for number in turns:
        if number:
            chosen[number] = instructive[number]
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


def _record(questions: Sequence[Question], origins: Mapping[Example, Origin]) -> None:
    """Note why each example was handed out, for the questions that it is being asked and no others."""
    handouts = [
        Handout(dataset_id=example.dataset_id, number=example.number, question=question, origin=origin)
        for example, origin in origins.items()
        for question in open_in(example, questions)
    ]
    Handout.objects.bulk_create(
        handouts,
        update_conflicts=True,
        unique_fields=["dataset", "number", "question"],
        update_fields=["origin"],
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


def let_go(dataset: Dataset, user: User) -> None:
    """Put the example that a person holds back in the queue."""
    dataset.claims.filter(user=user).delete()


def hand_back(dataset: Dataset, user: User, numbers: Sequence[int]) -> None:
    """Give a person the first of these examples again, unless someone holds it. Hold the dataset's lock."""
    let_go(dataset, user)
    dataset.skips.filter(user=user, number__in=numbers).delete()
    _claim(dataset, _among(waiting(dataset, user), numbers, 1), user=user)


@transaction.atomic
def skip(dataset: Dataset, user: User, number: int, questions: Sequence[Question]) -> None:
    """Pass over these questions of an example. Others may still be asked them."""
    skips = [Skip(dataset=dataset, user=user, number=number, question=question) for question in questions]
    Skip.objects.bulk_create(skips, ignore_conflicts=True)
    dataset.claims.filter(user=user, number=number).delete()


def skip_the_rest(example: Example, token_id: int) -> None:
    """Spare a program that has answered only some questions from being handed the example for ever."""
    left = open_in(example, example.dataset.shown_questions)
    if left and example.dataset.claims.filter(token_id=token_id, number=example.number).exists():
        whose = {"dataset": example.dataset, "token_id": token_id, "number": example.number}
        Skip.objects.bulk_create([Skip(**whose, question=each) for each in left], ignore_conflicts=True)


def skipped(dataset: Dataset, user: User, only: Question | None = None) -> int:
    """Count the examples that still lack an answer which this person has skipped."""
    skips = dataset.skips.filter(user=user)
    is_left = [
        answers.Reader(question).is_unanswered() & _is_skipped(question, skips)
        for question in asked(dataset, only)
    ]
    rows = Example.objects.live(dataset).filter(number__in=skips.values("number"))
    return rows.filter(Q(*is_left, _connector=Q.OR)).count()


def bring_back_skipped(dataset: Dataset, user: User, only: Question | None = None) -> None:
    """Put the examples that this person skipped back in their queue."""
    dataset.skips.filter(user=user, question__in=asked(dataset, only)).delete()
