"""How much say the pile gets in meaning, by the log loss of held-out examples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from classifier.bayes.pile.curves import Points, blend

WEIGHTS = np.array([0.0, 0.25, 0.5, 0.75, 1.0])
_EVIDENCE_NEEDED = 1.0  # in log likelihood, to move λ from one end to the other

# Takes meaning's held-out log factors, and gives each example's log loss once the words are added.
Losses = Callable[[np.ndarray], np.ndarray]


class Choice(NamedTuple):
    """λ, and each example's held-out log factors under the λ that the other examples would choose."""

    pile_weight: float
    held_out: np.ndarray


def choose(points: Points, losses: Losses) -> Choice:
    """Choose λ. Until examples show otherwise it is 0, or 1 if every label is described."""
    by_examples = points.held_out(0.0)
    if not len(points.unlabelled):
        return Choice(0.0, by_examples)
    by_pile = points.held_out(1.0)
    usual = 1.0 if len(points.described) == points.labels else 0.0
    each = np.column_stack([losses(blend(by_examples, by_pile, weight)) for weight in WEIGHTS])
    totals = each.sum(axis=0) + _EVIDENCE_NEEDED * np.abs(WEIGHTS - usual)
    by_the_others = WEIGHTS[(totals - each).argmin(axis=1)]
    return Choice(float(WEIGHTS[totals.argmin()]), blend(by_examples, by_pile, by_the_others[:, None]))
