"""Draining 500 waiting deliveries behind a log of 100,000, and behind none.

python -m benchmarks.deliveries [DATABASE_URL of an empty database]
"""

import statistics
import sys
from typing import Any

from benchmarks import harness

WAITING = 500
LOG = 100_000
ROUNDS = 3


def add_deliveries(destination: Any, count: int, state: str) -> None:
    """Store so many messages, each with one delivery in this state."""
    from classifier.models import Delivery, Submission

    model = destination.classifier
    verdict = {"decided_by": Submission.Decider.RULE, "rule_phrase": "refund"}
    label_id = model.dataset.labels.earliest("pk").pk
    messages = Submission.objects.bulk_create(
        (
            Submission(classifier=model, fields={"text": "a refund"}, status="ok", **verdict)
            for _ in range(count)
        ),
        batch_size=1_000,
    )
    alike = {"destination": destination, "event": Delivery.Event.SORTED, "label_id": label_id, "state": state}
    Delivery.objects.bulk_create(
        (Delivery(submission=each, **alike, **verdict) for each in messages), batch_size=1_000
    )


def seconds_to_drain(destination: Any, receiver: Any) -> float:
    """The median time of a worker's turn that sends the whole backlog, which is then taken out of the log."""
    from classifier.models import Delivery
    from classifier.services.delivery import sending

    timings = []
    for _ in range(ROUNDS):
        add_deliveries(destination, WAITING, Delivery.State.WAITING)
        receiver.taken.clear()
        timings.append(harness.seconds(lambda: sending.take_turn(destination.pk)))
        if len(receiver.taken) != WAITING:
            raise RuntimeError(f"Only {len(receiver.taken)} deliveries arrived.")
        destination.deliveries.filter(attempts=1).delete()
    return statistics.median(timings)


def main() -> None:
    harness.start_installation(database_url="".join(sys.argv[1:2]))
    from django.conf import settings
    from django.db import connection

    from classifier.models import Delivery
    from classifier.services.delivery import destinations, sending
    from classifier.services.people import teams
    from tests.support import build
    from tests.support.receivers import Receiver

    settings.PRIVATE_HOSTS = ["127.0.0.1"]
    sending.TURN_SECONDS = 3_600
    team = teams.create("Benchmark", owner=None)
    model = build.model(build.dataset(team, [("text", "label"), ("refund", "Billing"), ("crash", "Fault")]))
    with Receiver() as receiver:
        destination, _ = destinations.add(model, kind="webhook", address=receiver.url)
        without_log = seconds_to_drain(destination, receiver)
        add_deliveries(destination, LOG, Delivery.State.DELIVERED)
        with_log = seconds_to_drain(destination, receiver)
    what = f"{WAITING} deliveries on {connection.display_name}, behind a log of {LOG:,}"
    harness.compare(what, with_log, "behind none", without_log)


if __name__ == "__main__":
    main()
