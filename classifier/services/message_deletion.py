"""Deleting messages. Members, retention, erasure and deleting a model all come through here."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from classifier.models import Submission, bulk
from classifier.services import originals


def delete_in_steps(submissions: QuerySet[Submission]) -> Iterator[None]:
    """Delete messages with their deliveries, yielding wherever it may be left off. Their examples stay.

    Their originals are left with no message, which has the sweep remove them.
    """
    yield from bulk.delete(submissions)


def delete(submissions: QuerySet[Submission]) -> int:
    """Take all of those steps, and give how many messages there were. Their files go once that commits."""
    count = submissions.count()
    for _ in delete_in_steps(submissions):
        pass
    transaction.on_commit(_remove_originals, robust=True)
    return count


def _remove_originals() -> None:
    for _ in originals.remove_unowned_in_steps():
        pass
