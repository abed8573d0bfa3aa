"""The error of the model's mean probability: what is expected of it, and what random checks then show."""

from dataclasses import dataclass

import numpy as np

from classifier.bayes.shares.fits import Fit
from classifier.bayes.shares.held_out import HeldOutErrors

FEWEST_CHECKS = 10  # for a margin that rests on checks alone
UNKNOWN = 1.0  # the variance of an error of which nothing is known
_DRIFT = 0.25  # new texts differ from the examples, by about this part of the doubt
_TEXTS_ALIKE = 1_000  # and by as much as two samples of this size would
_GROUP_DRIFT = 0.2  # and a group's texts from the rest
_SURPRISE = 4.0  # checks surprise beyond this many times their variance: two standard errors
_MOST_SCALE = 2.0
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Correction:
    """What to add to each label's share before the checks, and the variance of the error then left."""

    amount: np.ndarray
    variance: np.ndarray


def of_whole(fit: Fit, errors: HeldOutErrors | None, is_unaware: np.ndarray) -> Correction:
    """Expect no error, as surely as the held-out examples allow, and then heed the checks."""
    variance = np.full(len(fit.share), UNKNOWN)
    if errors:
        drift = (_DRIFT * fit.doubt) ** 2 + fit.doubt / _TEXTS_ALIKE
        expected = errors.of_mix(fit.share) / fit.sharpness**2 + drift + fit.drawn**2
        expected += errors.overlooked(fit.share) ** 2
        variance = np.where(is_unaware, UNKNOWN, expected)
    return _checked(Correction(np.zeros_like(variance), variance), fit)


def of_group(
    fit: Fit, whole: Fit, overall: Correction, errors: HeldOutErrors | None, part: float
) -> Correction:
    """Expect the whole's error, more where there is more doubt, and then heed the group's own checks.

    `part` is the group's part of the unlabelled texts: the larger it is, the less it can differ from them.
    """
    scale = np.minimum((fit.doubt + _TINY) / (whole.doubt + _TINY), _MOST_SCALE)
    if errors:
        own = errors.between(fit.share, whole.share) / fit.sharpness**2
    else:
        own = whole.check_noise * (fit.share - whole.share) ** 2 / np.maximum(whole.share, whole.check_noise)
    own += (1 - part) * (_GROUP_DRIFT * np.maximum(fit.doubt, whole.doubt)) ** 2 + fit.drawn**2
    # The group's checks are already in the whole's correction, so they only move what is its own.
    expected = Correction(scale * overall.amount, own)
    checked = _checked(expected, fit) if part < 1 else expected
    return Correction(checked.amount, checked.variance + np.maximum(scale, 1) * overall.variance)


def _checked(expected: Correction, fit: Fit) -> Correction:
    """Weigh the checks' mean error against what was expected, each by 1 ÷ its variance.

    Checks that are far from it show that the expectation was too sure, and so get nearly all the weight.
    """
    if not fit.checks:
        return expected
    noise = fit.check_noise / fit.checks
    surprise = fit.check_error - fit.to_counting - expected.amount
    variance = np.maximum(expected.variance, surprise**2 - _SURPRISE * noise)
    weight = variance / (variance + noise)
    return Correction(expected.amount + weight * surprise, weight * noise)
