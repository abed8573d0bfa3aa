"""Deleting messages. Members, retention, erasure and deleting a model all come through here."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from classifier.models import Submission, bulk
from classifier.services import conversation_entries, originals

MESSAGES_AT_ONCE = 500


def delete_in_steps(submissions: QuerySet[Submission]) -> Iterator[None]:
    """Delete messages with their deliveries, yielding wherever it may be left off. Their examples stay.

    Their originals are left with no message, which has the sweep remove them.
    """
    while _delete_some(submissions) == MESSAGES_AT_ONCE:
        bulk.give_way()
        yield


def delete(submissions: QuerySet[Submission]) -> int:
    """Take all of those steps, and give how many messages there were. Their files go once that commits."""
    count = submissions.count()
    for _ in delete_in_steps(submissions):
        pass
    transaction.on_commit(_remove_originals, robust=True)
    return count


@transaction.atomic
def _delete_some(submissions: QuerySet[Submission]) -> int:
    """A conversation goes with its last message."""
    conversation_ids = dict(submissions.order_by().values_list("pk", "conversation")[:MESSAGES_AT_ONCE])
    affected = set(conversation_ids.values())
    conversation_entries.lock(affected)
    # One that was split off or merged meanwhile is now in another conversation.
    doomed = Submission.objects.filter(pk__in=conversation_ids)
    moved_to = set(doomed.values_list("conversation", flat=True)) - affected
    conversation_entries.lock(moved_to)
    doomed.only("pk").delete()
    conversation_entries.refresh(affected | moved_to)
    return len(conversation_ids)


def _remove_originals() -> None:
    for _ in originals.remove_unowned_in_steps():
        pass
