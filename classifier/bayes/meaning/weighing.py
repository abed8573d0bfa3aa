"""How much to trust the words and the meaning, fitted to the log loss of held-out scores.

    score = log prior + a × (bias + the columns' terms) + b × meaning's log factor

A squared penalty holds a and b near their usual values, from which they move as the examples grow in number.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

_LOWEST_LOG = -200.0  # one wild score must not steer the whole fit
_DECIMALS = 4
_USUAL = np.array([0.5, 0.1])  # a and b
_LEEWAY = np.array([0.25, 0.05])  # the penalty's standard deviations
_WORDS_RANGE = (0.05, 2.0)  # the words always keep a say
_MEANING_RANGE = (0.0, 2.0)


class Fit(NamedTuple):
    """a, b, and the share of the best log loss of the words alone that meaning removes."""

    words: float
    meaning: float
    gain: float


def fit(log_priors: np.ndarray, words: np.ndarray, meaning: np.ndarray, truth: np.ndarray) -> Fit:
    """Fit both weights. `words` and `meaning` are held-out log factors, as examples by labels."""
    bases = np.stack([_behind_the_best(words), _behind_the_best(meaning)])
    rows = np.arange(len(truth))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(log_priors + np.einsum("i,ijk->jk", point, bases), axis=1)
        residuals = np.exp(logs)
        residuals[rows, truth] -= 1
        strayed = (point - _USUAL) / _LEEWAY
        value = 0.5 * strayed @ strayed - logs[rows, truth].sum()
        return value, strayed / _LEEWAY + np.einsum("ijk,jk->i", bases, residuals)

    def least(meaning_range: tuple[float, float]) -> optimize.OptimizeResult:
        return optimize.minimize(
            loss, _USUAL, jac=True, method="L-BFGS-B", bounds=[_WORDS_RANGE, meaning_range]
        )

    both = least(_MEANING_RANGE)
    words_weight, meaning_weight = both.x.round(_DECIMALS).tolist()
    return Fit(words_weight, meaning_weight, gain=1 - both.fun / least((0.0, 0.0)).fun)


def _behind_the_best(logs: np.ndarray) -> np.ndarray:
    finite = np.maximum(logs, np.finfo(np.float32).min)
    return np.maximum(finite - finite.max(axis=1, keepdims=True), _LOWEST_LOG)
