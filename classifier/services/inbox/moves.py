"""Moving a message between trays and labels. Every move, by a model, a rule or a person, is made here."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from classifier.models import Submission
from classifier.services.delivery import routing

# A move is made only if these are still as the mover saw them.
STANDING = ("status", "version_id", "tray", "sorted_label_id", "decided_by")
UNSETTLED = (Submission.Tray.UNSURE, Submission.Tray.SET_ASIDE)


@transaction.atomic
def move(submission: Submission, **changes: Any) -> bool:
    """Store the changes, unless the message was moved or deleted since it was read. Gives whether it did."""
    if changes.get("tray", submission.tray) in UNSETTLED:
        changes["settled"] = None
    elif submission.settled is None:
        changes["settled"] = timezone.now()
    as_seen = {name: getattr(submission, name) for name in STANDING}
    if not Submission.objects.filter(pk=submission.pk, **as_seen).update(**changes):
        return False
    earlier_label_id = submission.sorted_label_id
    was_waiting = submission.status == Submission.WAITING
    for name, value in changes.items():
        setattr(submission, name, value)
    routing.queue_for(submission, earlier_label_id=earlier_label_id, was_waiting=was_waiting)
    return True
