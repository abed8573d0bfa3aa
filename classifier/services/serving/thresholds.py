"""The dial's one rule: below which probability a version's answers are unsure."""

from classifier import bayes
from classifier.models import Classifier, Version


def threshold_of(classifier: Classifier, version: Version) -> float:
    """The threshold with which this version of the model answers, or would if it were live.

    The live version's is stored on the model, by whatever turns the dial or changes the live version.
    """
    if classifier.live_id == version.pk:
        return classifier.threshold
    return work_out(classifier, version)


def work_out(classifier: Classifier, version: Version) -> float:
    """The threshold that the dial, as it is set, gives this version.

    A version that cannot reach the target comes as near as it can. With no target, an uploaded version
    has the threshold that it came with, unless the dial has been turned off since.
    """
    if classifier.target_accuracy:
        estimate = version.evaluations.filter(file_name="").values_list("report", flat=True).first()
        if estimate and estimate["dial"]:
            best = max(point["accuracy"] for point in estimate["dial"])
            return bayes.threshold_for(estimate, min(classifier.target_accuracy, best))
    if (version.number or 0) <= classifier.dial_off_through:
        return 0.0
    return version.threshold
