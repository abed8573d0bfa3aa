"""Fitting the labels' bell curves to their examples' vectors."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from classifier.bayes.meaning import factor

LEAST_SHRINKAGE = 0.1
_FOLDS = 20


@dataclass(frozen=True, eq=False)
class Moments:
    """Each label's count and sum of vectors, and one sum of outer products. They add and subtract."""

    sizes: np.ndarray
    sums: np.ndarray
    products: np.ndarray

    @classmethod
    def from_vectors(cls, vectors: np.ndarray, truth: np.ndarray, labels: int) -> "Moments":
        """Measure the moments of these vectors, whose labels are `truth`."""
        members = sparse.csr_array(
            (np.ones(len(truth)), (truth, np.arange(len(truth)))), (labels, len(truth))
        )
        return cls(np.bincount(truth, minlength=labels), members @ vectors, vectors.T @ vectors)

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(self.sizes - other.sizes, self.sums - other.sums, self.products - other.products)

    def slopes_and_offsets(self) -> tuple[np.ndarray, np.ndarray]:
        """Give each label's Σ⁻¹ (μ − m) and −½ (μ + m) · slope, where m is the mean of all the vectors.

        A label with no vectors is centred on m.
        """
        middle = self.sums.sum(axis=0) / max(self.sizes.sum(), 1)
        centres = np.where(self.sizes[:, None] > 0, self.sums / np.maximum(self.sizes, 1)[:, None], middle)
        slopes = linalg.solve(self._covariance(centres), (centres - middle).T, assume_a="pos").T
        return slopes, -0.5 * ((centres + middle) * slopes).sum(axis=1)

    def _covariance(self, centres: np.ndarray) -> np.ndarray:
        """The pooled covariance, shrunk towards a sphere by max(0.1, d ÷ (d + n)).

        The sphere counts one more example, as spread as unit vectors can be, so that it never collapses.
        """
        size = self.sizes.sum()
        dimensions = len(self.products)
        scatter = self.products - self.sums.T @ centres
        freedom = size - np.count_nonzero(self.sizes) + 1
        sphere = np.eye(dimensions) * (np.trace(scatter) + 1) / dimensions
        shrinkage = max(LEAST_SHRINKAGE, dimensions / (dimensions + size))
        return ((1 - shrinkage) * scatter + shrinkage * sphere) / freedom


def held_out_log_factors(
    vectors: np.ndarray, truth: np.ndarray, groups: np.ndarray, labels: int
) -> np.ndarray:
    """Give each vector's log factors from curves that were fitted without its fold. A group shares a fold."""
    _, firsts, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    fold_of_group = np.empty(len(firsts), int)
    fold_of_group[np.lexsort((firsts, truth[firsts]))] = np.arange(len(firsts)) % _FOLDS
    folds = fold_of_group[group_of_row]

    everyone = Moments.from_vectors(vectors, truth, labels)
    logs = np.empty((len(truth), labels))
    for fold in np.unique(folds):
        inside = folds == fold
        rest = everyone - Moments.from_vectors(vectors[inside], truth[inside], labels)
        logs[inside] = factor.log_factors(vectors[inside], *rest.slopes_and_offsets())
    return logs
