"""Bayes' rule with another prior, and finding the prior that some texts have.

Arrays are texts by labels. With `several`, each column is a yes or no of its own; otherwise a row sums to 1.
"""

import numpy as np

LEAST_PRIOR = 1e-6
_MOST_ROUNDS = 200
_SETTLED = 1e-5
_TINY = 1e-300


def reweigh(probabilities: np.ndarray, old: np.ndarray, new: np.ndarray, several: bool) -> np.ndarray:
    """Exchange the prior: P'(label | text) ∝ P(label | text) × new prior ÷ old prior.

    >>> reweigh(np.array([[0.5]]), np.array([0.5]), np.array([0.2]), several=True).item()
    0.2
    """
    old, new = bounded(old), bounded(new)
    scores = probabilities * (new / old)
    if several:
        return scores / (scores + (1 - probabilities) * ((1 - new) / (1 - old)))
    return scores / np.maximum(scores.sum(axis=1, keepdims=True), _TINY)


def re_estimate(
    probabilities: np.ndarray,
    weights: np.ndarray,
    old: np.ndarray,
    several: bool,
    towards: np.ndarray,
    pull: float,
    most: np.ndarray | None = None,
) -> np.ndarray:
    """Find by EM the prior that equals the mean of the probabilities that it gives.

    A row stands for `weights` texts. The mean also counts `pull` texts whose shares are `towards`.
    With one label, `most` can limit each label's prior. The others share what it gives up.
    """
    size = weights.sum(axis=0) + pull
    prior = towards
    for _ in range(_MOST_ROUNDS):
        expected = (weights * reweigh(probabilities, old, prior, several)).sum(axis=0)
        earlier, prior = prior, (expected + pull * towards) / size
        if most is not None:
            prior = np.minimum(prior, most)
            prior /= prior.sum()
        if np.abs(prior - earlier).max() < _SETTLED:
            break
    return prior


def bounded(shares: np.ndarray) -> np.ndarray:
    """Keep shares off 0 and 1, so that they can be divided by."""
    return np.clip(shares, LEAST_PRIOR, 1 - LEAST_PRIOR)
