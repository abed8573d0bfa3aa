"""The dial's one rule: below which probability a version's answers are unsure."""

from dataclasses import dataclass

from classifier.bayes import dial
from classifier.bayes.formulas import EVEN_ODDS
from classifier.models import Classifier, Version


@dataclass(frozen=True)
class Setting:
    """The target that a version is held to, if any, and the threshold that follows."""

    target: float | None
    threshold: float


def threshold_of(classifier: Classifier, version: Version) -> float:
    """The threshold with which this version of the model answers, or would if it were live.

    The live version's is stored on the model, by whatever turns the dial or changes the live version.
    """
    if classifier.live_id == version.pk:
        return classifier.threshold
    return work_out(classifier, version).threshold


def work_out(classifier: Classifier, version: Version) -> Setting:
    """What the dial, as it is set, gives this version. One that cannot reach the target decides nothing."""
    target = classifier.target_accuracy
    is_automatic = classifier.dial_is_automatic and _is_tuned(version)
    if classifier.dial_is_automatic and not is_automatic and not hasattr(classifier, "inbox"):
        target = None  # Textbook has a dial only if a person or an inbox asks for one
    report = None
    if target or is_automatic:
        report = version.evaluations.filter(file_name="").values_list("report", flat=True).first()
    if report is None and (target or is_automatic) and version.model.is_untested:
        return Setting(target, dial.NEVER if target else dial.LOWEST_TUNED)
    if report is None:
        return Setting(target, _own_threshold(classifier, version))

    if is_automatic:
        target = dial.raised_target(report, target) if target else dial.first_target(report)
    if target is None:
        is_untested = report["examples"] < dial.FEWEST_TESTED
        return Setting(None, dial.LOWEST_TUNED if is_untested else dial.NEVER)
    point = dial.dial_at(report, target) or dial.unassured_point(report, target)
    return Setting(target, point.threshold if point else dial.NEVER)


def least_for(version: Version) -> float:
    """The threshold that no setting lowers. A Tuned answer that is more likely wrong than right is unsure."""
    return EVEN_ODDS if _is_tuned(version) else 0.0


def _own_threshold(classifier: Classifier, version: Version) -> float:
    """An uploaded version has the threshold that it came with, unless the dial has been turned off since."""
    if (version.number or 0) <= classifier.dial_off_through:
        return min(version.threshold, least_for(version))
    return version.threshold


def _is_tuned(version: Version) -> bool:
    return version.settings.get("preset") == "tuned"
