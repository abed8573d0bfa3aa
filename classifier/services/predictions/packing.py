"""A row of probabilities in at most 130 bytes, however many labels there are.

The most probable labels each keep their own, to three figures. The others share their mean.
"""

from collections.abc import Iterable

import numpy as np

MOST_KEPT = 32


def pack(probabilities: np.ndarray) -> list[bytes]:
    """Spell each row of a matrix of rows by labels."""
    rows, labels = probabilities.shape
    kept = min(labels, MOST_KEPT)
    places = np.argpartition(-probabilities, kept - 1, axis=1)[:, :kept]
    largest = np.take_along_axis(probabilities, places, axis=1)
    packed = np.zeros(rows, _layout(labels))
    packed["places"] = places
    packed["largest"] = largest
    if labels > kept:
        packed["others"] = (probabilities.sum(axis=1) - largest.sum(axis=1)).clip(0) / (labels - kept)
    return [row.tobytes() for row in packed]


def join(rows: Iterable[bytes], labels: int) -> np.ndarray:
    """Put spelled rows into one array, which may be sliced or indexed before it is unpacked."""
    return np.frombuffer(b"".join(rows), _layout(labels))


def unpack(packed: np.ndarray, labels: int) -> np.ndarray:
    """Give the rows by labels, as float32."""
    probabilities = np.repeat(packed["others"].astype(np.float32)[:, None], labels, axis=1)
    np.put_along_axis(probabilities, packed["places"], packed["largest"], axis=1)
    return probabilities


def _layout(labels: int) -> np.dtype:
    kept = min(labels, MOST_KEPT)
    return np.dtype([("places", "<u2", (kept,)), ("largest", "<f2", (kept,)), ("others", "<f2")])
