"""Deciding which destinations are sent a message that has moved, and which are told to stand down."""

from collections.abc import Sequence

from classifier.models import Delivery, Destination, Submission
from classifier.models.quick_reads import rows_of
from classifier.services.data import label_book
from classifier.services.data.label_book import LabelBook
from classifier.services.delivery import destinations, sending

Event = Delivery.Event
State = Delivery.State


def queue_for(submission: Submission, *, earlier_label_id: int | None, was_waiting: bool) -> None:
    """Owe a message that has just been moved to the destinations of its label, if that label is new.

    Call this in the transaction that moves it, so that neither happens without the other.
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
    chosen = destinations.one_for_each_recipient(wanting)
    if earlier_label_id is not None:
        _withdraw(submission, candidates, chosen, book)
    submission.deliveries.exclude(event=Event.WITHDRAWN).exclude(destination__in=chosen).outdate()
    for destination in chosen:
        queue(
            destination,
            submission=submission,
            event=_event(label_id, earlier_label_id),
            label_id=label_id,
            decided_by=submission.decided_by,
            rule_phrase=submission.rule_phrase,
        )


def redirect_owed(submission: Submission) -> None:
    """Send what has not yet arrived by the label that a message was given quietly. Nobody else is told.

    Call this in the transaction that relabels it.
    """
    candidates = rows_of(Destination, submission.classifier_id)
    book = label_book.read(submission.classifier)
    label_id = submission.sorted_label_id
    wanting = [each for each in candidates if destinations.wants(each, label_id, book)]
    owed = submission.deliveries.undelivered()
    owed.filter(event=Event.WITHDRAWN, destination__in=wanting).outdate()
    verdicts = owed.filter(event__in=destinations.VERDICTS)
    verdict = {"label_id": label_id, "decided_by": submission.decided_by, "rule_phrase": ""}
    verdicts.filter(destination__in=wanting).update(**verdict)
    misdirected = verdicts.exclude(destination__in=wanting)
    if not misdirected.exists():
        return
    misdirected.outdate()
    for destination in destinations.one_for_each_recipient(wanting):
        has_it = destinations.has_the_message(destination, submission.pk)
        if not has_it and not verdicts.filter(destination=destination).exists():
            queue(destination, submission=submission, event=Event.SORTED, **verdict)


def queue(destination: Destination, **fields: object) -> None:
    """Store a delivery, and have a worker attempt it once the transaction commits."""
    destination.deliveries.create(**fields)
    sending.TURN.send(destination.pk)


def _withdraw(
    submission: Submission, candidates: Sequence[Destination], chosen: Sequence[Destination], book: LabelBook
) -> None:
    """Tell those who have the message under a label, and are not to keep it, that it is no longer theirs.

    A waiting delivery may be arriving at this moment, so it counts. `sending` drops a needless withdrawal.
    """
    recipients = {each.pk: destinations.recipient(each) for each in candidates}
    keeping = {recipients[each.pk] for each in chosen}
    # Sifted here, because given a destination and an order SQLite would walk its whole log.
    log = [each for each in submission.deliveries.order_by("pk") if each.destination_id in recipients]
    withdrawals = [each for each in log if each.event == Event.WITHDRAWN]
    overtaken = [each.pk for each in withdrawals if recipients[each.destination_id] in keeping]
    Delivery.objects.filter(pk__in=overtaken).outdate()

    sent = [each for each in log if each.state in (State.WAITING, State.DELIVERED)]
    latest = {recipients[each.destination_id]: each for each in sent}
    for recipient, delivery in latest.items():
        destination = delivery.destination
        if recipient in keeping or delivery.event not in destinations.VERDICTS:
            continue
        if destinations.takes_withdrawals(destination) and destinations.wants(
            destination, delivery.label_id, book
        ):
            queue(destination, submission=submission, event=Event.WITHDRAWN, label_id=delivery.label_id)


def _event(label_id: int | None, earlier_label_id: int | None) -> Delivery.Event:
    if label_id is None:
        return Event.UNSURE
    if earlier_label_id is None:
        return Event.SORTED
    return Event.CORRECTED
