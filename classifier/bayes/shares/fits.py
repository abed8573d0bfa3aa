"""What the model's probabilities say of one group, once its prior is re-estimated."""

from dataclasses import dataclass

import numpy as np

from classifier.bayes.shares import priors
from classifier.bayes.shares.sums import Sums

_LEAST_SHARPNESS = 0.3
_UNSEEN_MISTAKES = 0.5  # among checks
_DAMPING = 0.5
_DAMPING_OF_SEVERAL = 0.7
_RARE_UNDER = 5  # held-out examples
_MOST_GROWTH_OF_RARE = 2.0
_WORTH_OF_COUNTING = 4.0  # held-out examples of a label
_LEAST_COUNTING_OF_SEVERAL = 0.3
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Fit:
    """Each array has a figure for each label.

    - share: the mean probability of the unlabelled texts, under `prior`
    - to_counting: what to add to the share, to go part of the way back to counting the model's verdicts
    - doubt: their mean of p × (1 − p), which is the variance of a text's error if the model is right
    - sharpness: EM feeds an error back through the prior, and so divides it by this
    - drawn: how far the pull has moved the share, about
    - check_error: the checks' mean of truth − probability
    - check_noise: the variance of one text's error, going by both the checks and the doubt
    """

    prior: np.ndarray
    share: np.ndarray
    to_counting: np.ndarray
    doubt: np.ndarray
    sharpness: np.ndarray
    drawn: np.ndarray
    checks: float
    check_error: np.ndarray
    check_noise: np.ndarray


def fit(sums: Sums, towards: np.ndarray, pull: float, tested: np.ndarray) -> Fit:
    """Re-estimate the prior, as if there were `pull` more texts with the shares `towards`.

    People's labels have no say in it, as they may have been picked out. `tested` is `ModelRecord.tested`.
    """
    prior = sums.priors
    pull += _damping(sums) * sums.unlabelled
    if sums.is_calibrated:
        texts = (sums.pools, sums.pool_sizes)
        prior = priors.re_estimate(*texts, sums.priors, sums.several, towards, pull, _most(sums, tested))
    probabilities = priors.reweigh(sums.pools, sums.priors, prior, sums.several)
    parts = sums.pool_sizes / max(sums.unlabelled, _TINY)
    share = (parts * probabilities).sum(axis=0) if sums.unlabelled else towards
    doubt = (parts * probabilities * (1 - probabilities)).sum(axis=0)
    leaning = doubt / (priors.bounded(prior) * (1 - priors.bounded(prior)))
    sharpness = np.maximum(1 - leaning * sums.unlabelled / (sums.unlabelled + pull), _LEAST_SHARPNESS)
    drawn = np.minimum(leaning, 1) * (share - prior) / sharpness

    errors = sums.check_truth - priors.reweigh(sums.checks, sums.priors, prior, sums.several)
    checks = float(sums.check_parts.sum())
    check_error = sums.check_parts @ errors / max(checks, _TINY)
    seen = (sums.check_parts @ errors**2 + _UNSEEN_MISTAKES) / (checks + 2 * _UNSEEN_MISTAKES)
    to_counting, check_noise = _to_counting(sums, share, tested), np.maximum(seen, doubt)
    return Fit(prior, share, to_counting, doubt, sharpness, drawn, checks, check_error, check_noise)


def _to_counting(sums: Sums, share: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """The fewer examples vouch for a label's probabilities, the more its plain count is heeded."""
    if not sums.unlabelled:
        return np.zeros_like(share)
    weight = np.nan_to_num(_WORTH_OF_COUNTING / (_WORTH_OF_COUNTING + tested))
    if sums.several:
        weight = np.maximum(weight, _LEAST_COUNTING_OF_SEVERAL)
    counted = (sums.by_model + sums.unanswered * share) / sums.unlabelled
    blend = share + weight * (counted - share)
    return (blend if sums.several else blend / max(blend.sum(), _TINY)) - share


def _most(sums: Sums, tested: np.ndarray) -> np.ndarray | None:
    """Limit a rare label's prior to a few times its mean probability.

    A few examples cannot show what prior a model acts as if it had, and EM runs away with a wrong one.
    """
    is_rare = tested < _RARE_UNDER
    if sums.several or not sums.unlabelled or not is_rare.any():
        return None
    mean = (sums.pool_sizes * sums.pools).sum(axis=0) / sums.unlabelled
    return np.where(is_rare, _MOST_GROWTH_OF_RARE * np.maximum(mean, sums.priors), 1.0)


def _damping(sums: Sums) -> float:
    """How many more texts pull at the prior, for each real one.

    EM magnifies a vague model's errors. With several labels, a label's texts also change with the
    labels that come with it, which Bayes' rule does not allow for.
    """
    if sums.several:
        return _DAMPING_OF_SEVERAL
    doubt = (sums.pool_sizes * sums.pools * (1 - sums.pools)).sum() / max(sums.unlabelled, _TINY)
    vagueness = min(doubt / max(sums.priors @ (1 - sums.priors), _TINY), 1.0)
    return _DAMPING * float(vagueness) ** 3
