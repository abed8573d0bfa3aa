"""The "I don't know" dial: a target accuracy, which sets the threshold of whichever version is live."""

from django.db import transaction

from classifier import bayes
from classifier.bayes.dial import NEVER
from classifier.bayes.formulas import DIAL_OFF
from classifier.models import Classifier, Inbox
from classifier.services.classifiers import evaluations, versions
from classifier.services.serving import classifying, thresholds


@transaction.atomic
def turn(classifier: Classifier, target_accuracy: float | None) -> None:
    """Set the dial to a target, or with None turn it off. Refuses one that the live version cannot reach."""
    versions.lock(classifier)
    inbox = Inbox.objects.filter(classifier=classifier)
    if decides_nothing(classifier):
        inbox.update(sorted_by=None)  # so that the messages which waited are sorted again
    if target_accuracy is not None:
        estimate = evaluations.require_held_out(classifying.live_version(classifier))
        classifier.threshold = bayes.threshold_for(estimate.report, target_accuracy)
    classifier.target_accuracy = target_accuracy
    classifier.dial_is_automatic = False
    if target_accuracy is None:
        classifier.dial_off_through = classifier.last_number
        live = classifier.live
        classifier.threshold = thresholds.work_out(classifier, live).threshold if live else 0.0
    classifier.save(update_fields=["target_accuracy", "dial_is_automatic", "threshold", "dial_off_through"])
    # Whoever sets the dial has said how sure the model must be, which is what a new inbox waits to know.
    inbox.lift_hold()


def is_on(classifier: Classifier) -> bool:
    """An uploaded model has no target, nor has a new one that reaches none. Both may have a threshold."""
    return classifier.target_accuracy is not None or classifier.threshold not in DIAL_OFF


def decides_nothing(classifier: Classifier) -> bool:
    """Whether every answer is unsure, because the live version is not known to reach a target."""
    return classifier.threshold == NEVER
