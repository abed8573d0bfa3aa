"""Moving a message between trays and labels. Every move, by a model, a rule or a person, is made here."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from classifier.models import Submission
from classifier.services import conversation_entries
from classifier.services.delivery import routing
from classifier.services.inbox.replies import conversations

# A move is made only if these are still as the mover saw them.
STANDING = ("status", "version_id", "tray", "sorted_label_id", "decided_by", "is_inherited")
UNSETTLED = (Submission.Tray.UNSURE, Submission.Tray.SET_ASIDE)


@transaction.atomic
def move(submission: Submission, *, leads: bool = False, seen_up_to: int = 0, **changes: Any) -> bool:
    """Store the changes, unless the message was moved or deleted since it was read. Gives whether it did.

    If it `leads`, its conversation goes with it. `seen_up_to` is the newest message that a reviewer saw.
    """
    stored = conversations.lock(submission)
    left = submission.sorted_label_id
    if not move_alone(submission, changes):
        return False
    submission.is_entry = stored[stored.index(submission)].is_entry
    messages = [submission if each == submission else each for each in stored]
    if leads:
        take_along(submission, messages, left=left, seen_up_to=seen_up_to)
    conversation_entries.mark_entry(messages)
    return True


def take_along(
    leader: Submission, messages: Sequence[Submission], *, left: int | None = None, seen_up_to: int = 0
) -> None:
    """Give the leader's label to those of a locked conversation's messages that follow it.

    A reply that the reviewer has not seen gets the label too, but stays open.
    """
    for other in messages:
        was_seen = other.pk <= seen_up_to
        if other != leader and conversations.is_taken_along(other, leader, left=left, was_seen=was_seen):
            changes = conversations.following(leader, other) | {"label": leader.label}
            if was_seen:
                changes |= {"tray": leader.tray, "reviewed_by_id": leader.reviewed_by_id}
            move_alone(other, changes)


def move_alone(submission: Submission, changes: dict[str, Any]) -> bool:
    """Move one message of a locked conversation, and queue its deliveries. The caller marks the entry."""
    if changes.get("tray", submission.tray) in UNSETTLED:
        changes = changes | {"settled": None}
    elif submission.settled is None:
        changes = changes | {"settled": timezone.now()}
    as_seen = {name: getattr(submission, name) for name in STANDING}
    if not Submission.objects.filter(pk=submission.pk, **as_seen).update(**changes):
        return False
    earlier_label_id = submission.sorted_label_id
    was_waiting = submission.status == Submission.WAITING
    for name, value in changes.items():
        setattr(submission, name, value)
    routing.queue_for(submission, earlier_label_id=earlier_label_id, was_waiting=was_waiting)
    return True
