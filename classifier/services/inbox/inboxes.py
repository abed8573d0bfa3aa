"""Starting a model's inbox, and its settings."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from classifier.bayes.dial import TARGETS, first_target
from classifier.errors import Refusal
from classifier.models import Classifier, Delivery, Inbox, Question, Submission
from classifier.models.quick_reads import rows_of
from classifier.services.classifiers import dial, retraining, versions
from classifier.services.data.questions import questions

MOST_DAYS = 36_500
DAYS_TO_READ = 7


def start(classifier: Classifier) -> str:
    """Give a model its inbox, if it has none, and say in a sentence how it starts.

    The dial goes on or, if no target is in reach, a hold does. With an inbox already there, this gives "".
    """
    if Inbox.objects.filter(classifier=classifier).exists():
        return ""
    with transaction.atomic():
        versions.lock(classifier)
        _require_asked(classifier)
        _, is_new = Inbox.objects.get_or_create(
            classifier=classifier, defaults={"sorted_by_id": classifier.live_id, "on_hold": True}
        )
        if not is_new:
            return ""
        try_the_dial(classifier)
        for model in _taught_by_reviews(classifier):
            retraining.switch(model, True)
    if is_on_hold(classifier):
        target = classifier.target_accuracy or TARGETS[-1]
        return f"Messages will wait in Unsure: the model is not known to be right {target:.0%} of the time."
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
    if _has_a_target(classifier):
        Inbox.objects.filter(classifier=classifier).lift_hold()


def is_on_hold(classifier: Classifier) -> bool:
    """Whether all of the model's answers wait in Unsure, because it is not known to reach a target."""
    if dial.decides_nothing(classifier):
        return True
    return not _has_a_target(classifier) and any(inbox.on_hold for inbox in rows_of(Inbox, classifier.pk))


@transaction.atomic
def lift_hold(classifier: Classifier) -> None:
    """Let the model sort, and have it sort the messages that were held. A dial in the way is turned off."""
    versions.lock(classifier)
    if dial.decides_nothing(classifier) or (classifier.dial_is_automatic and is_on_hold(classifier)):
        dial.turn(classifier, None)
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

    One that is still unsure or undelivered has reached nobody, so it stays whatever its age. One that has
    only just been sorted or delivered stays for long enough to be read.
    """
    now = timezone.now()
    lately = now - timedelta(days=min(days, DAYS_TO_READ))
    its_deliveries = Delivery.objects.filter(submission=OuterRef("pk"))
    has_just_arrived = Exists(its_deliveries.filter(state=Delivery.State.DELIVERED, last_attempt__gte=lately))
    is_open = Q(tray=Submission.Tray.UNSURE) | Q(tray=Submission.Tray.SORTED, settled__gte=lately)
    old = classifier.submissions.filter(created__lt=now - timedelta(days=days))
    is_owed = Exists(its_deliveries.undelivered()) | Exists(its_deliveries.held())
    return old.exclude(is_open).exclude(is_owed).exclude(has_just_arrived)


def _require_asked(classifier: Classifier) -> None:
    """Refuse an inbox for the model of a removed question, as no page of its project would lead to it."""
    if removed := Question.objects.filter(pk=classifier.question_id or 0, is_removed=True).first():
        raise Refusal(f"The question “{removed}” has been removed. Undo that to start its inbox.")


def _taught_by_reviews(classifier: Classifier) -> list[Classifier]:
    """An inbox's own model, and those that answer its project's other questions."""
    if classifier.dataset is None:
        return []
    others = [each for each in classifier.dataset.shown_questions if each.pk != classifier.question_id]
    return [classifier, *filter(None, map(questions.main_model, others))]


def _has_a_target(classifier: Classifier) -> bool:
    """An uploaded model has none, but may have come with the threshold that met one."""
    return classifier.target_accuracy is not None or (
        classifier.dataset_id is None and dial.is_on(classifier)
    )


def _target_in_reach(classifier: Classifier) -> float | None:
    if classifier.live is None:
        return None
    report = classifier.live.evaluations.filter(file_name="").values_list("report", flat=True).first()
    return first_target(report) if report else None
