"""Who has which message open. A person holds one at a time, and nobody else is handed it meanwhile."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from classifier.models import Submission, User

CLAIM_LIFE = timedelta(minutes=3)
MOST_TRIES = 20


def is_free(user: User | None = None) -> Q:
    """The condition that nobody, or nobody but this person, holds a message."""
    free = Q(held_by=None) | Q(held_until__lte=timezone.now())
    return free | Q(held_by=user) if user else free


def other_holder(submission: Submission, user: User) -> User | None:
    """Whoever else has the message open."""
    if submission.held_by_id in (None, user.pk) or submission.held_until is None:
        return None
    return submission.held_by if submission.held_until > timezone.now() else None


def claim(submission: Submission, user: User) -> bool:
    """Take a message, or keep it for longer, and let go of any other. Gives False if someone else has it."""
    return _take(Submission.objects.filter(is_free(user)), submission.pk, user)


def take_over(submission: Submission, user: User) -> None:
    """Take a message even if someone else has it."""
    _take(Submission.objects.all(), submission.pk, user)


def take_next(candidates: QuerySet[Submission], user: User) -> int | None:
    """Take the first of these that nobody else has, and give its id."""
    for _ in range(MOST_TRIES):
        free = candidates.filter(is_free(user))
        pk = free.values_list("pk", flat=True).first()
        if pk is None or _take(free, pk, user):
            return pk
    return None


def release(user: User) -> None:
    """Free whatever this person holds."""
    Submission.objects.filter(held_by=user).update(held_by=None, held_until=None)


@transaction.atomic
def _take(allowed: QuerySet[Submission], pk: int, user: User) -> bool:
    """The update is conditional, so of two people who reach for one message only one gets it."""
    if not allowed.filter(pk=pk).update(held_by=user, held_until=timezone.now() + CLAIM_LIFE):
        return False
    Submission.objects.filter(held_by=user).exclude(pk=pk).update(held_by=None, held_until=None)
    return True
