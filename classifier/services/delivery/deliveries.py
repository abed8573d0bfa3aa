"""Deciding what is delivered, and looking after the log. `sending` makes the attempts."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Delivery, Destination, Stage, Submission, bulk
from classifier.models.deliveries import MOVED_ON
from classifier.models.quick_reads import rows_of
from classifier.services import rate_limits
from classifier.services.data import label_book
from classifier.services.delivery import destinations, sending

State = Delivery.State

LOG_LIFE = timedelta(days=30)
TESTS_PER_MINUTE = 10
GIVEN_UP = "Someone cancelled it."


def queue_for(submission: Submission, *, earlier_label_id: int | None, was_waiting: bool) -> None:
    """Owe a message that has just been placed to the destinations of its label, if that place is new.

    Call this in the transaction that places it, so that neither happens without the other.
    """
    label_id = submission.sorted_label_id
    is_newly_unsure = (
        was_waiting and submission.status != Submission.WAITING and submission.tray == Submission.Tray.UNSURE
    )
    if label_id == earlier_label_id and not is_newly_unsure:
        return
    candidates = rows_of(Destination, submission.classifier_id)
    if not candidates:
        return
    book = label_book.read(submission.classifier)
    if label_id is not None and book.same(label_id, earlier_label_id):
        return
    wanting = [each for each in candidates if destinations.wants(each, label_id, book)]
    submission.deliveries.exclude(destination__in=wanting).outdate()
    for destination in wanting:
        _queue(
            destination,
            submission=submission,
            event=_event(label_id, earlier_label_id),
            label_id=label_id,
            decided_by=submission.decided_by,
            rule_phrase=submission.rule_phrase,
        )


def send_test(destination: Destination) -> None:
    """Queue a made-up message, which goes the way that real ones do but is attempted only once."""
    if seconds := rate_limits.wait(f"test-delivery:{destination.classifier.team_id}", TESTS_PER_MINUTE):
        raise Refusal(f"Too many tests at once. Send another in {seconds} seconds.")
    _queue(destination, event=Delivery.Event.TEST)


def can_retry(delivery: Delivery) -> bool:
    """Tell whether a delivery has failed or was cancelled, and is still wanted."""
    return delivery.problem not in ("", MOVED_ON)


@transaction.atomic
@transaction.atomic  # a worker that was told any sooner would find nothing due
def retry(deliveries: QuerySet[Delivery]) -> int:
    """Attempt these now, under the ids that they had, and for another day if need be. Gives how many."""
    owed = deliveries.exclude(state=State.DELIVERED).exclude(problem=MOVED_ON)
    for destination_id in set(owed.values_list("destination", flat=True)):
        sending.TURN.send(destination_id)
    return owed.update(state=State.WAITING, next_attempt=timezone.now(), failing_since=None)


def cancel(deliveries: QuerySet[Delivery]) -> int:
    """Stop trying these, and stop reporting them as failures. Gives how many."""
    return deliveries.filter(pk__in=Delivery.objects.undelivered()).update(
        state=State.CANCELLED, problem=GIVEN_UP
    )


def troubled(candidates: QuerySet[Destination]) -> QuerySet[Destination]:
    """Pick the destinations that have failing deliveries, with their count as `failing` and a `problem`."""
    failing = Delivery.objects.in_trouble().filter(destination=OuterRef("pk"))
    count = failing.values("destination").annotate(count=Count("pk")).values("count")
    latest = failing.order_by("-last_attempt").values("problem")[:1]
    counted = candidates.annotate(failing=Subquery(count), problem=Subquery(latest))
    return counted.filter(failing__gt=0, classifier__stage=Stage.READY).select_related("classifier")


def trim_log() -> None:
    """Forget old deliveries, except those of messages that are still owed."""
    old = Delivery.objects.filter(created__lt=timezone.now() - LOG_LIFE).exclude(state=State.WAITING)
    for _ in bulk.delete(old.exclude(state=State.FAILED, submission__isnull=False)):
        pass


def _event(label_id: int | None, earlier_label_id: int | None) -> Delivery.Event:
    if label_id is None:
        return Delivery.Event.UNSURE
    if earlier_label_id is None:
        return Delivery.Event.SORTED
    return Delivery.Event.CORRECTED


def _queue(destination: Destination, **fields: object) -> None:
    destination.deliveries.create(**fields)
    sending.TURN.send(destination.pk)
