"""The training examples that are nearest in meaning to an input."""

from dataclasses import dataclass

import numpy as np

from classifier.models import Example, Version
from classifier.services.serving import cache, stored_vectors

SHOWN = 5
_CANDIDATES = 50  # so that copies and deleted examples can be passed over


@dataclass(frozen=True)
class Similar:
    """`example` is as it stands today, which may be under another label than the version learnt."""

    example: Example
    cosine: float


def nearest(version: Version, vector: np.ndarray) -> list[Similar]:
    """List the nearest examples that still have the cells that the version learnt, and copies only once."""
    dataset = version.classifier.dataset
    numbers, rows = cache.fetch(
        cache.stamp_of(version), "vectors", lambda: stored_vectors.of_version(version), _size_of
    )
    if dataset is None or not len(numbers):
        return []
    cosines = np.einsum("ij,j->i", rows, vector.astype(np.float32))
    places = np.argsort(-cosines, kind="stable")[:_CANDIDATES]
    wanted = dict(zip(numbers[places].tolist(), cosines[places].tolist(), strict=True))
    learnt = dict(version.training_examples().filter(number__in=wanted).values_list("number", "cells_json"))
    today = {example.number: example for example in Example.objects.live(dataset).filter(number__in=wanted)}

    found: dict[str, Similar] = {}
    for number, cosine in wanted.items():
        example = today.get(number)
        if example is not None and example.cells_json == learnt.get(number):
            found.setdefault(example.cells_json, Similar(example, min(cosine, 1.0)))
    return list(found.values())[:SHOWN]


def _size_of(arrays: tuple[np.ndarray, np.ndarray]) -> int:
    return sum(array.nbytes for array in arrays)
