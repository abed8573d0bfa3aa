"""Deleting messages. Members, retention, erasure and deleting a model all come through here."""

from collections.abc import Iterator

from django.db.models import QuerySet

from classifier.models import Submission, bulk


def delete_in_steps(submissions: QuerySet[Submission]) -> Iterator[None]:
    """Delete messages with their deliveries, yielding wherever it may be left off. Their examples stay."""
    yield from bulk.delete(submissions)


def delete(submissions: QuerySet[Submission]) -> int:
    """Take all of those steps, and give how many messages there were."""
    count = submissions.count()
    for _ in delete_in_steps(submissions):
        pass
    return count
