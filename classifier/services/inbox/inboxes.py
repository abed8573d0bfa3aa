"""Starting a model's inbox, and its settings."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from classifier import bayes
from classifier.errors import Refusal
from classifier.models import Classifier, Delivery, Inbox, Stage, Submission
from classifier.models.quick_reads import rows_of
from classifier.services import message_deletion
from classifier.services.classifiers import dial, retraining, versions

# The targets that a new inbox tries for its dial, and the share of messages that it hopes to decide.
TARGETS = (0.95, 0.9, 0.85, 0.8)
USEFUL_SHARE = 0.5
# A handful of examples that are all right says little of the next message.
_FEWEST_TESTED = 20
MOST_DAYS = 36_500


def start(classifier: Classifier) -> str:
    """Give a model its inbox, if it has none, and say in a sentence how it starts.

    The dial goes on or, if no target is in reach, a hold does. With an inbox already there, this gives "".
    """
    if Inbox.objects.filter(classifier=classifier).exists():
        return ""
    with transaction.atomic():
        versions.lock(classifier)
        _, is_new = Inbox.objects.get_or_create(
            classifier=classifier, defaults={"sorted_by_id": classifier.live_id, "on_hold": True}
        )
        if not is_new:
            return ""
        try_the_dial(classifier)
        if classifier.dataset_id is not None:
            retraining.switch(classifier, True)
    if not _has_a_dial(classifier):
        lowest = TARGETS[-1]
        return f"Messages will wait in Unsure: the model is not known to be right {lowest:.0%} of the time."
    if classifier.target_accuracy is None:
        return "Messages that the model is not sure of will wait in Unsure."
    return (
        f"The model aims to be right on {classifier.target_accuracy:.0%} of the messages that it sorts, "
        "and leaves the doubtful ones in Unsure."
    )


@transaction.atomic
def try_the_dial(classifier: Classifier) -> None:
    """Turn the dial on at a target that the live version reaches, and lift the hold if it is then on."""
    versions.lock(classifier)
    if classifier.target_accuracy is None and (target := _target_in_reach(classifier)):
        dial.turn(classifier, target)
    if _has_a_dial(classifier):
        lift_hold(classifier)


def is_on_hold(classifier: Classifier) -> bool:
    """Whether all of the model's answers wait in Unsure, because it reaches none of the targets."""
    return not _has_a_dial(classifier) and any(inbox.on_hold for inbox in rows_of(Inbox, classifier.pk))


def lift_hold(classifier: Classifier) -> None:
    """Let the model sort, and have it sort the messages that were held."""
    Inbox.objects.filter(classifier=classifier).lift_hold()


def days_kept(classifier: Classifier) -> int | None:
    """The age in days at which messages are deleted, or None if they are all kept."""
    return Inbox.objects.filter(classifier=classifier).values_list("keep_days", flat=True).first()


def keep_for(classifier: Classifier, days: int | None) -> None:
    """Have messages deleted once they are this many days old. None keeps them all."""
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise Refusal(f"Messages can be kept for 1 to {MOST_DAYS:,} days.")
    start(classifier)
    Inbox.objects.filter(classifier=classifier).update(keep_days=days)


def older_than(classifier: Classifier, days: int) -> QuerySet[Submission]:
    """The messages that an inbox which keeps them for so many days would delete.

    One that is still unsure or undelivered has reached nobody, so it stays whatever its age.
    """
    old = classifier.submissions.filter(created__lt=timezone.now() - timedelta(days=days))
    owed = Delivery.objects.undelivered().filter(submission=OuterRef("pk"))
    return old.exclude(tray=Submission.Tray.UNSURE).exclude(Exists(owed))


def delete_expired() -> None:
    """Delete the messages that are older than their inbox keeps them. Their examples stay."""
    for inbox in Inbox.objects.filter(classifier__stage=Stage.READY).select_related("classifier"):
        if inbox.keep_days is not None:
            message_deletion.delete(older_than(inbox.classifier, inbox.keep_days))


def _has_a_dial(classifier: Classifier) -> bool:
    """An uploaded model has no target, but may have come with a threshold."""
    return classifier.target_accuracy is not None or classifier.threshold > 0


def _target_in_reach(classifier: Classifier) -> float | None:
    if classifier.live is None:
        return None
    report = classifier.live.evaluations.filter(file_name="").values_list("report", flat=True).first()
    if not report or report["examples"] < _FEWEST_TESTED:
        return None
    return _best_target(report)


def _best_target(report: Mapping[str, Any]) -> float | None:
    """The highest target that decides a useful share or, failing that, the one that decides the most."""
    lowest_in_reach = None
    for target in TARGETS:
        point = bayes.dial_at(report, target)
        if point is None:
            continue
        if point.decided >= USEFUL_SHARE:
            return target
        lowest_in_reach = target
    return lowest_in_reach
