"""L-BFGS with a lower bound of 0 on the first few parameters.

SciPy's L-BFGS-B spent more time on its own bookkeeping than on the loss, and kept every core spinning.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

_MEMORY = 8
_TOLERANCE = 1e-5

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


def minimise(loss: Loss, point: np.ndarray, bounded: int, iterations: int) -> np.ndarray:
    """`loss` gives a value and its gradient. Its parameters should be scaled to a curvature near 1."""
    value, gradient = loss(point)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    for _ in range(iterations):
        free = np.ones(len(point), bool)
        free[:bounded] = (point[:bounded] > 0) | (gradient[:bounded] < 0)
        direction = _direction(gradient * free, history) * free
        for length in 0.3 ** np.arange(8):
            trial = point - length * direction
            trial[:bounded] = np.maximum(trial[:bounded], 0)
            trial_value, trial_gradient = loss(trial)
            if trial_value < value:
                break
        else:
            return point
        step, change = trial - point, (trial_gradient - gradient) * free
        if (curvature := _dot(step, change)) > 0:
            history.append((step, change, curvature))
        settled = length == 1 and value - trial_value < _TOLERANCE * value
        point, value, gradient = trial, trial_value, trial_gradient
        if settled:
            break
    return point


def _direction(gradient: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray, float]]) -> np.ndarray:
    """The two-loop recursion: the gradient times an estimate of the inverse Hessian."""
    if not history:
        return 0.2 * gradient
    direction, shares = gradient.copy(), []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, direction) / curvature)
        direction -= shares[-1] * change
    _, change, curvature = history[-1]
    direction *= curvature / _dot(change, change)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - _dot(change, direction) / curvature) * step
    return direction


def _dot(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.einsum("i,i->", one, other))
