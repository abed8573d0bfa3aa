"""Finding the topics of some texts, as a tree from which any number of them can be taken."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classifier.bayes.progress import Progress, Ticker, quiet
from classifier.bayes.topics import groups, phrases, word_vectors

SEED = 0
MOST_AT_FIRST = 30
TEXTS_PER_SQUARED_TOPIC = 3
MOST_TYPICAL = 12
TYPICAL_CANDIDATES = 60
NEAR_REPEAT = 0.92  # a cosine
GROUPING = "Grouping the texts"
NAMING = "Naming the topics"


@dataclass(frozen=True)
class Node:
    """A possible topic. Only one with no `halves` lists its `members`, as the others' are their halves'.

    `shares` has the share of its texts that have each of its `phrases`.
    """

    size: int
    halves: Sequence[int]
    gap: float
    phrases: Sequence[str]
    shares: Sequence[float]
    typical: Sequence[int]
    members: Sequence[int]

    @property
    def shares_by_phrase(self) -> dict[str, float]:
        """Each phrase with its share."""
        return dict(zip(self.phrases, self.shares, strict=True))


def find(
    keys: Sequence[int],
    texts: Sequence[str],
    vectors: np.ndarray | None,
    background: Sequence[str] = (),
    progress: Progress = quiet,
) -> tuple[list[Node], list[int]]:
    """Give every node, and the places of those to show first. With no vectors, it goes by words.

    Copies of a text count towards a topic's size, but neither shape it nor name it. A name must also tell
    its topic from the `background`. A text whose vector is zeros is in no topic.
    """
    if vectors is None:
        vectors = word_vectors.of_texts(texts, SEED)
    copies: dict[str, list[int]] = {}
    for row in np.flatnonzero(vectors.any(axis=1)).tolist():
        copies.setdefault(" ".join(texts[row].casefold().split()), []).append(row)
    if not copies:
        return [], []
    originals = [rows[0] for rows in copies.values()]
    keys_of = [[int(keys[row]) for row in rows] for rows in copies.values()]
    points = groups.unit(vectors[originals].astype(np.float32))
    count = first_count(len(points))
    found, first = groups.grow(points, count, SEED, Ticker(progress, GROUPING, count))
    progress(NAMING, 0, 1)
    # One copy lets a text that was sent many times name a topic that has nothing else.
    repeated = [place for place, rows in enumerate(keys_of) if len(rows) > 1]
    wording = phrases.Phrases(
        [texts[originals[place]] for place in [*range(len(points)), *repeated]], background
    )
    second_row = {place: len(points) + index for index, place in enumerate(repeated)}
    nodes = []
    for group in found:
        rows = _central_first(points, group.rows)
        telling = wording.telling(np.array([*rows, *(second_row[row] for row in rows if row in second_row)]))
        members = [key for row in rows for key in keys_of[row]]
        nodes.append(
            Node(
                size=len(members),
                halves=group.halves,
                gap=round(group.gap, 4),
                phrases=[phrase for phrase, _ in telling],
                shares=[round(share, 3) for _, share in telling],
                typical=[keys_of[row][0] for row in _typical(points, rows)],
                members=[] if group.halves else members,
            )
        )
    return nodes, _without_twins(nodes, first)


def first_count(texts: int) -> int:
    """Say how many topics to begin with: √(texts / 3), which is 26 for 2,000."""
    return min(max(round(math.sqrt(texts / TEXTS_PER_SQUARED_TOPIC)), 2), MOST_AT_FIRST)


def _central_first(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    own = points[rows]
    return rows[np.argsort(-(own @ own.mean(axis=0)), kind="stable")]


def _typical(points: np.ndarray, central_first: np.ndarray) -> list[int]:
    """The most central texts, less those that nearly repeat one before them."""
    rows = central_first[:TYPICAL_CANDIDATES]
    repeats = np.tril(points[rows] @ points[rows].T >= NEAR_REPEAT, k=-1).any(axis=1)
    return rows[~repeats][:MOST_TYPICAL].tolist()


def _without_twins(nodes: Sequence[Node], first: Sequence[int]) -> list[int]:
    """Two neighbours that the same phrases tell best are one topic."""
    shown = set(first)
    for place, node in enumerate(nodes):
        if node.halves and shown.issuperset(node.halves):
            one, other = (nodes[half].phrases[:1] for half in node.halves)
            if one and one == other:
                shown = shown.difference(node.halves) | {place}
    return sorted(shown)
