"""Attempting deliveries, on the quick queue.

One thread at a time works for a destination, in short turns, so a slow receiver holds up only itself.
A delivery is marked only after the receiver has it: a worker that dies in between sends it again.
"""

import logging
import time
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Delivery, Destination, Lane, Stage, Worker
from classifier.services import failures
from classifier.services.background import kinds, leases
from classifier.services.delivery import destinations, notices
from classifier.services.delivery.channels import CHANNELS

TURN_SECONDS = 2
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(hours=1)
PATIENCE = timedelta(days=1)

log = logging.getLogger(__name__)


def take_turn(destination_id: int) -> None:
    """Attempt a destination's due deliveries, oldest first, then queue another turn if any are left."""
    due = _due().filter(destination_id=destination_id)
    if not due.exists():
        return
    with leases.held(Destination.objects.filter(pk=destination_id)) as is_ours:
        if not is_ours:
            return
        deadline = time.monotonic() + TURN_SECONDS
        in_order = due.select_related("destination__classifier", "submission").order_by("pk")
        while time.monotonic() < deadline and (delivery := in_order.first()):
            _attempt(delivery)
    # Asked after the lease is given up, as a turn that was queued meanwhile has come to nothing.
    if _due().filter(destination_id=destination_id).exists():
        TURN.send(destination_id)


TURN = kinds.QuickTask("deliver", take_turn)


def send_overdue() -> None:
    """Queue a turn for each destination with a delivery whose wait is over, or whose turn was lost."""
    idle = Destination.objects.filter(leases.is_free(), pk__in=_due().values("destination"))
    if Worker.objects.alive(Lane.QUICK).exists():
        for pk in idle.values_list("pk", flat=True):
            TURN.send(pk)


def wait_after(failing_for: timedelta) -> timedelta:
    """Give the wait before the next attempt: as long again as it has been failing, within bounds."""
    return min(max(failing_for, FIRST_WAIT), LONGEST_WAIT)


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.due().filter(destination__classifier__stage=Stage.READY)


def _attempt(delivery: Delivery) -> None:
    problem = _send(delivery)
    now = timezone.now()
    row = Delivery.objects.filter(pk=delivery.pk)
    counted = {"attempts": F("attempts") + 1, "last_attempt": now, "problem": problem}
    if not problem:
        if submission := delivery.submission:
            submission.deliveries.filter(destination=delivery.destination, pk__lt=delivery.pk).outdate()
        row.update(**counted, state=Delivery.State.DELIVERED)
        return
    failing_since = delivery.failing_since or now
    failing_for = now - failing_since
    is_last = failing_for >= PATIENCE or delivery.event == Delivery.Event.TEST
    row.filter(state=Delivery.State.WAITING).update(
        **counted,
        state=Delivery.State.FAILED if is_last else Delivery.State.WAITING,
        failing_since=failing_since,
        next_attempt=now + wait_after(failing_for),
    )


def _send(delivery: Delivery) -> str:
    """Give the reason why it was not delivered, or "" if it was."""
    destination = delivery.destination
    try:
        secret = destinations.secret_of(destination)
        CHANNELS[destination.kind].send(notices.compose(delivery), destination.address, secret)
    except Refusal as refusal:
        return str(refusal)
    except Exception as error:
        if failures.is_outage(error):
            raise
        log.exception("Delivery %s met an error", delivery.pk)
        return failures.explain(error)
    return ""
