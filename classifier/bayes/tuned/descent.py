"""L-BFGS with a lower bound of 0 on the first few parameters.

SciPy's L-BFGS-B reaches the same loss, but with a parameter for every feature its bookkeeping costs as much
as the loss itself. The accuracy benchmark times the two side by side.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

MEMORY = 8  # how many past moves shape the next one
TOLERANCE = 1e-5  # a full step that lowers the loss by less than this share is the last
_FIRST_STEP = 0.2
_STEP_LENGTHS = 0.3 ** np.arange(8)

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


class _Move(NamedTuple):
    step: np.ndarray
    gradient_change: np.ndarray
    curvature: float


def minimise(loss: Loss, point: np.ndarray, bounded: int, iterations: int) -> np.ndarray:
    """Finds the point of least loss whose first `bounded` parameters are 0 or more.

    `loss` gives a value and its gradient. Its parameters should be scaled to a curvature near 1.

    >>> def bowl(point):
    ...     offset = point - np.array([-1.0, 2.0])
    ...     return offset @ offset, 2 * offset
    >>> minimise(bowl, np.ones(2), bounded=1, iterations=20).round(2).tolist()
    [0.0, 2.0]
    """
    value, gradient = loss(point)
    history: deque[_Move] = deque(maxlen=MEMORY)
    for _ in range(iterations):
        is_free = np.ones(len(point), bool)
        is_free[:bounded] = (point[:bounded] > 0) | (gradient[:bounded] < 0)
        direction = _direction(np.where(is_free, gradient, 0.0), history)
        direction[~is_free] = 0.0
        for length in _STEP_LENGTHS:
            trial = point - length * direction
            trial[:bounded] = np.maximum(trial[:bounded], 0)
            trial_value, trial_gradient = loss(trial)
            if trial_value < value:
                break
        else:
            return point
        if length == 1 and value - trial_value < TOLERANCE * value:
            return trial
        step = trial - point
        gradient_change = np.where(is_free, trial_gradient - gradient, 0.0)
        curvature = _dot(step, gradient_change)
        if curvature > 0:
            history.append(_Move(step, gradient_change, curvature))
        point = trial
        value = trial_value
        gradient = trial_gradient
    return point


def _direction(gradient: np.ndarray, history: Sequence[_Move]) -> np.ndarray:
    """The two-loop recursion: the gradient times an estimate of the inverse Hessian."""
    if not history:
        return _FIRST_STEP * gradient
    direction = gradient.copy()
    shares = []
    for move in reversed(history):
        share = _dot(move.step, direction) / move.curvature
        direction -= share * move.gradient_change
        shares.append(share)
    last = history[-1]
    direction *= last.curvature / _dot(last.gradient_change, last.gradient_change)
    for move, share in zip(history, reversed(shares), strict=True):
        direction += (share - _dot(move.gradient_change, direction) / move.curvature) * move.step
    return direction


def _dot(one: np.ndarray, other: np.ndarray) -> float:
    """The dot product, without the BLAS threads that `@` would keep spinning."""
    return float(np.einsum("i,i->", one, other))
