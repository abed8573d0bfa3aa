"""Which texts to label first: those that stand for the most others."""

import heapq

import numpy as np

_SAME = 1e-3  # a text that adds less than this is a copy of one that is covered


def order(vectors: np.ndarray, is_labelled: np.ndarray, count: int) -> list[int]:
    """Give up to `count` of the unlabelled rows, so that those up to any point are a good choice of so many.

    Each next one adds most to Σ over the texts of the cosine to the nearest chosen or labelled one.
    What a text would add only ever falls, so few need be measured again at each step.

    >>> vectors = np.array([[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]])
    >>> order(vectors, np.zeros(3, bool), count=3)
    [1, 0]
    """
    rows = vectors.astype(np.float32)
    cosines = rows @ rows.T
    covered = cosines[is_labelled].max(axis=0, initial=0.0)

    def gain(row: int) -> float:
        return float(np.maximum(cosines[row] - covered, 0).sum())

    waiting = [(-gain(row), row) for row in np.flatnonzero(~is_labelled).tolist()]
    heapq.heapify(waiting)
    chosen: list[int] = []
    while waiting and len(chosen) < count:
        _, row = heapq.heappop(waiting)
        added = gain(row)
        if waiting and added < -waiting[0][0]:
            heapq.heappush(waiting, (-added, row))
        elif added > _SAME:
            chosen.append(row)
            covered = np.maximum(covered, cosines[row])
    return chosen
