"""Moving figures from one list of labels to another."""

from collections.abc import Iterable, Sequence

import numpy as np


def distinct(*lists: Iterable[str]) -> tuple[str, ...]:
    """Give every name once, in the order met."""
    return tuple(dict.fromkeys(name for names in lists for name in names))


def moved(values: np.ndarray, names: Sequence[str], labels: Sequence[str], several: bool) -> np.ndarray:
    """Put the last axis, which follows `names`, in the order of `labels`. A label not named gets 0.

    Columns of one name are added or, if a text can have several labels, give the greatest.
    """
    if tuple(names) == tuple(labels):
        return values
    places = {label: place for place, label in enumerate(labels)}
    merge = np.maximum if several else np.add
    result = np.zeros((*values.shape[:-1], len(labels)))
    for column, name in enumerate(names):
        result[..., places[name]] = merge(result[..., places[name]], values[..., column])
    return result
