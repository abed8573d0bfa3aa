"""How far off the model's mean probability may be, going by its held-out examples."""

from dataclasses import dataclass

import numpy as np

from classifier.bayes.shares import naming, priors
from classifier.bayes.shares.record import ModelRecord

_BIAS = 0.5  # the squared mean error is partly luck, which the variance already counts
_UNSEEN_MISTAKES = 0.25  # a few examples may show no mistake by luck, so each kind is given this many more
_UNSEEN_MISSES = 1.0  # so a label with no examples is taken to be always missed
_COULD_HAVE = 1.5  # even shares


@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    """The errors, truth − probability, of each kind of example, as kinds by labels.

    A kind is a true label or, with several labels, having the label and lacking it. `variances` are those
    that the `means` would have if each kind's examples were resampled, which is variance ÷ their number.
    `misses` has the part of each label's own examples that the model does not give to it.
    """

    several: bool
    means: np.ndarray
    variances: np.ndarray
    misses: np.ndarray

    @classmethod
    def measure(cls, record: ModelRecord, labels: tuple[str, ...], prior: np.ndarray) -> "HeldOutErrors":
        """Measure the errors that the examples would have under the texts' prior."""
        held_out, truth, old = (
            naming.moved(values, record.labels, labels, record.several)
            for values in (record.held_out, record.truth, record.priors)
        )
        errors = truth - priors.reweigh(held_out, old, prior, record.several)
        if record.several:
            kinds = np.stack([truth, 1 - truth])
            sizes, totals, squares = ((kinds * errors**power).sum(axis=1) for power in (0, 1, 2))
            unseen = np.ones_like(totals)
        else:
            sizes, totals, squares = truth.sum(axis=0)[:, None], truth.T @ errors, truth.T @ errors**2
            unseen = np.where(np.eye(len(labels)), 1, 1 / max(len(labels) - 1, 1))
        sizes = np.maximum(sizes, 1)
        spread = np.maximum(squares - totals**2 / sizes, 0) + _UNSEEN_MISTAKES * unseen
        misses = ((truth * errors).sum(axis=0) + _UNSEEN_MISSES) / (truth.sum(axis=0) + _UNSEEN_MISSES)
        return cls(record.several, totals / sizes, spread / sizes**2, misses)

    def overlooked(self, shares: np.ndarray) -> np.ndarray:
        """Give the share that each label may have lost to the others, as a standard error.

        `of_mix` takes the shares as true, so it expects few misses of a label that seems rare. But a label
        that the model mostly misses seems rare however common it is.
        """
        if self.several:  # No label takes another's texts.
            return np.zeros_like(shares)
        return self.misses**3 * np.maximum(_COULD_HAVE / len(shares) - shares, 0)

    def of_mix(self, shares: np.ndarray) -> np.ndarray:
        """Give each label's mean squared error, over resamples that have these shares."""
        return self._squared_error(self._kinds(shares))

    def between(self, shares: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Give the mean square of the difference between two mixes' errors."""
        return self._squared_error(self._kinds(shares) - self._kinds(others))

    def _kinds(self, shares: np.ndarray) -> np.ndarray:
        return np.stack([shares, 1 - shares]) if self.several else shares[:, None]

    def _squared_error(self, mix: np.ndarray) -> np.ndarray:
        return (mix**2 * self.variances).sum(axis=0) + _BIAS * (mix * self.means).sum(axis=0) ** 2
