"""Reading the vectors that a dataset keeps. Nothing here needs an encoder."""

from collections.abc import Iterable

import numpy as np

from classifier.models import Dataset, TextVector, Version

_DIGESTS_PER_QUERY = 900


def of_version(version: Version) -> tuple[np.ndarray, np.ndarray]:
    """Give the numbers and vectors of the examples that a version encoded, less any that have gone since."""
    digests = dict(version.vectors.order_by("number").values_list("number", "digest"))
    dataset = version.classifier.dataset
    found = by_digest(dataset, digests.values()) if dataset else {}
    numbers = [number for number, digest in digests.items() if digest in found]
    return np.array(numbers, int), np.array([found[digests[number]] for number in numbers], np.float32)


def by_digest(dataset: Dataset, digests: Iterable[str]) -> dict[str, np.ndarray]:
    wanted = list(digests)
    found = {}
    for start in range(0, len(wanted), _DIGESTS_PER_QUERY):
        some = dataset.vectors.filter(digest__in=wanted[start : start + _DIGESTS_PER_QUERY])
        for digest, vector in some.values_list("digest", "vector"):
            found[digest] = np.frombuffer(bytes(vector), TextVector.DTYPE)
    return found
