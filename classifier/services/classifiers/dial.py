"""The "I don't know" dial: a target accuracy, which sets the threshold of whichever version is live."""

from django.db import transaction

from classifier import bayes
from classifier.models import Classifier, Inbox
from classifier.services.classifiers import evaluations, versions
from classifier.services.serving import classifying


@transaction.atomic
def turn(classifier: Classifier, target_accuracy: float | None) -> None:
    """Set the dial to a target, or with None turn it off. Refuses one that the live version cannot reach."""
    versions.lock(classifier)
    threshold = 0.0
    if target_accuracy is not None:
        estimate = evaluations.require_held_out(classifying.live_version(classifier))
        threshold = bayes.threshold_for(estimate.report, target_accuracy)
    else:
        classifier.dial_off_through = classifier.last_number
    classifier.target_accuracy = target_accuracy
    classifier.threshold = threshold
    classifier.save(update_fields=["target_accuracy", "threshold", "dial_off_through"])
    # Whoever sets the dial has said how sure the model must be, which is what a new inbox waits to know.
    Inbox.objects.filter(classifier=classifier).lift_hold()
