"""A tree of groups of vectors, so that fewer topics, more topics and a split are all at hand.

Spherical k-means makes the first groups. Ward's rule joins them upwards, and 2-means halves them downwards.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from classifier.bayes.progress import Tick

STARTS = 4
MOST_ROUNDS = 30
HALVINGS = 3
FEWEST_TO_HALVE = 6
_SAME = 1e-3  # vectors this close, by cosine, are one point


@dataclass(frozen=True, eq=False)
class Group:
    """`rows` are places among the vectors. `gap` is the squared error that parting it into `halves` saves."""

    rows: np.ndarray
    halves: tuple[int, ...] = ()
    gap: float = 0.0


def grow(vectors: np.ndarray, count: int, seed: int, tick: Tick) -> tuple[list[Group], list[int]]:
    """Give every group, the whole last, and the places of the `count` or fewer that k-means made."""
    random = np.random.default_rng(seed)
    groups: list[Group] = []

    def add_with_halves(rows: np.ndarray, halvings: int) -> int:
        parts = k_means(vectors[rows], 2, random) if halvings and len(rows) >= FEWEST_TO_HALVE else []
        if len(parts) == 2:
            one, other = (rows[part] for part in parts)
            halves = (add_with_halves(one, halvings - 1), add_with_halves(other, halvings - 1))
            gap = _gap(len(one), vectors[one].mean(axis=0), len(other), vectors[other].mean(axis=0))
            groups.append(Group(rows, halves, gap))
        else:
            groups.append(Group(rows))
        return len(groups) - 1

    first = []
    for rows in k_means(vectors, count, random):
        tick()
        first.append(add_with_halves(rows, HALVINGS))
    _join_upwards(vectors, groups, first)
    return groups, first


def k_means(vectors: np.ndarray, count: int, random: np.random.Generator) -> list[np.ndarray]:
    """Part unit vectors into at most `count` groups, by the best of a few starts. Gives each group's rows."""
    tries = [_settle(vectors, _spread_centres(vectors, count, random)) for _ in range(STARTS)]
    _, places = max(tries, key=lambda each: each[0])
    return [np.flatnonzero(places == place) for place in np.unique(places)]


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays so."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def _spread_centres(vectors: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: of a few draws, weighted by distance, keep the one that leaves the least."""
    draws = 2 + int(np.log(count))
    chosen = [random.integers(len(vectors))]
    distances = 1 - vectors @ vectors[chosen[0]]
    while len(chosen) < count and distances.max() > _SAME:
        weights = np.where(distances > _SAME, distances, 0).astype(float)
        drawn = random.choice(len(vectors), draws, p=weights / weights.sum())
        left = np.minimum(distances, 1 - vectors[drawn] @ vectors.T)
        best = left.sum(axis=1).argmin()
        chosen.append(drawn[best])
        distances = left[best]
    return vectors[chosen]


def _settle(vectors: np.ndarray, centres: np.ndarray) -> tuple[float, np.ndarray]:
    """Lloyd's rounds. Gives the sum of the cosines to the centres, and each vector's centre."""
    everyone = np.arange(len(vectors))
    places = np.full(len(vectors), -1)
    for _ in range(MOST_ROUNDS):
        cosines = vectors @ centres.T
        before, places = places, cosines.argmax(axis=1)
        if np.array_equal(before, places):
            break
        belongs = np.zeros((len(centres), len(vectors)), vectors.dtype)
        belongs[places, everyone] = 1
        centres = unit(belongs @ vectors)
    return float(cosines.max(axis=1).sum()), places


def _gap(size: int, mean: np.ndarray, other_size: int, other_mean: np.ndarray) -> float:
    """Ward's cost of joining two groups: n m / (n + m) × ‖mean − other mean‖²."""
    return size * other_size / (size + other_size) * float(np.square(mean - other_mean).sum())


def _join_upwards(vectors: np.ndarray, groups: list[Group], first: list[int]) -> None:
    means = {place: vectors[groups[place].rows].mean(axis=0) for place in first}

    def gap(pair: tuple[int, int]) -> float:
        one, other = pair
        return _gap(len(groups[one].rows), means[one], len(groups[other].rows), means[other])

    while len(means) > 1:
        pair = min(combinations(means, 2), key=gap)
        rows = np.concatenate([groups[place].rows for place in pair])
        groups.append(Group(rows, pair, gap(pair)))
        means = {place: mean for place, mean in means.items() if place not in pair}
        means[len(groups) - 1] = vectors[rows].mean(axis=0)
