"""L-BFGS for many separate problems at once, one in each column of an array.

`tuned.descent` would take them for one problem, and give a rare label the steps that suit a common one.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

MEMORY = 4  # how many past moves shape the next one
_FIRST_STEP = 0.05
_SHORTER = 0.3  # what a step that raised the loss is multiplied by
_LEAST_CURVATURE = 1e-9

# Gives each column's loss, and the gradients as columns.
Losses = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class _Move(NamedTuple):
    """`reciprocal` is 1 ÷ the curvature along the step, or 0 in a column where the move says nothing."""

    step: np.ndarray
    gradient_change: np.ndarray
    reciprocal: np.ndarray


def minimise_each(losses: Losses, points: np.ndarray, iterations: int) -> np.ndarray:
    """Find each column's point of least loss. The losses must be convex.

    >>> def bowls(points):
    ...     offsets = points - np.array([[1.0, -3.0], [2.0, 5.0]])
    ...     return (offsets**2).sum(axis=0), 2 * offsets
    >>> minimise_each(bowls, np.zeros((2, 2)), iterations=5).round(2).tolist()
    [[1.0, -3.0], [2.0, 5.0]]
    """
    values, gradients = losses(points)
    history: deque[_Move] = deque(maxlen=MEMORY)
    scales = np.full(points.shape[1], _FIRST_STEP, points.dtype)
    lengths = np.ones_like(scales)
    for _ in range(iterations):
        steps = _directions(gradients, history, scales)
        steps *= -lengths
        trial_values, trial_gradients = losses(points + steps)
        changes = trial_gradients - gradients
        curvatures = _dots(steps, changes)
        is_curved = curvatures > _LEAST_CURVATURE
        history.append(
            _Move(steps, changes, np.divide(1, curvatures, np.zeros_like(scales), where=is_curved))
        )
        np.divide(curvatures, _dots(changes, changes), out=scales, where=is_curved)

        is_better = trial_values < values
        points = points + steps * is_better
        gradients = np.where(is_better, trial_gradients, gradients)
        values = np.minimum(trial_values, values)
        lengths = np.where(is_better, 1, lengths * _SHORTER)
    return points


def _directions(gradients: np.ndarray, history: Sequence[_Move], scales: np.ndarray) -> np.ndarray:
    """The two-loop recursion: each gradient times an estimate of its inverse Hessian."""
    directions = gradients.copy()
    shares = []
    for move in reversed(history):
        shares.append(_dots(move.step, directions) * move.reciprocal)
        directions -= shares[-1] * move.gradient_change
    directions *= scales
    for move, share in zip(history, reversed(shares), strict=True):
        directions += (share - _dots(move.gradient_change, directions) * move.reciprocal) * move.step
    return directions


def _dots(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", one, other)
