"""Fitting a weight for each feature and label."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from classifier.bayes import counts, features, formulas
from classifier.bayes.counts import Inputs
from classifier.bayes.model import Counted, Model
from classifier.bayes.progress import Tick
from classifier.bayes.several import label_sets
from classifier.bayes.several.sample import Sample
from classifier.bayes.several.tallies import LabelTally
from classifier.bayes.tuned import descent

ITERATIONS = 30
PENALTY = 0.05
BIAS_PENALTY = 0.01
_TYPICAL_CURVATURE = 0.02


@dataclass(frozen=True, eq=False)
class Fit:
    """Each column's weights, as features by labels, and each label's bias."""

    weights: Mapping[int, np.ndarray]
    biases: np.ndarray


def prior_log_odds(yes: np.ndarray, size: int) -> np.ndarray:
    """log(yes ÷ no). A side with no example counts as half of one."""
    return np.log(np.maximum(yes, 0.5) / np.maximum(size - yes, 0.5))


@dataclass(frozen=True, eq=False)
class Fitter:
    """A sample's rows and their copies, over the words of counts that include them."""

    model: Model
    tallies: Mapping[int, LabelTally]
    inputs: Inputs
    truth: np.ndarray
    fold: np.ndarray
    tick: Tick

    @classmethod
    def from_sample(
        cls, model: Model, tallies: Mapping[int, LabelTally], sample: Sample, tick: Tick
    ) -> "Fitter":
        """Read the sample."""
        inputs = counts.read_for(sample.table, model, tallies)
        return cls(model, tallies, inputs, label_sets.truth_of(sample.table, model.labels), sample.fold, tick)

    def held_out_scores(self, fold: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Score a fold by the others."""
        inside = self.fold == fold
        matrix, ratios, shares = self._without(inside)
        weights, biases = self._fit(matrix[~inside], ratios, shares[~inside], self.truth[~inside])
        scores = matrix[inside] @ (weights * ratios) + np.outer(shares[inside], biases)
        return scores, shares[inside], np.diff(matrix[inside].indptr) > 0

    def fit_whole(self) -> Fit:
        """Fit all the rows."""
        matrix, ratios, shares = self._without(np.zeros(len(self.fold), bool))
        weights, biases = self._fit(matrix, ratios, shares, self.truth)
        starts = np.cumsum([len(tally.words) for tally in self.tallies.values()])[:-1]
        return Fit(dict(zip(self.tallies, np.split(weights, starts), strict=True)), biases)

    def _without(self, inside: np.ndarray) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        matrices, ratios, known = [], [], []
        for column, tally in self.tallies.items():
            part = self.model.parts[column]
            assert isinstance(part, Counted)
            matrix = self.inputs[column].matrix
            yes = tally.yes.toarray() - matrix[inside].T @ self.truth[inside].astype(np.int32)
            totals = tally.totals - matrix[inside].sum(axis=0)
            no = totals[:, None] - yes
            alpha = part.reading.alpha
            size = np.count_nonzero(totals)
            sizes = [yes.sum(axis=0), no.sum(axis=0)]
            if part.reading.event_model == "bernoulli":
                sizes[0] = np.array(self.model.examples) - self.truth[inside].sum(axis=0)
                sizes[1] = self.model.size - inside.sum() - sizes[0]
            ways = formulas.outcomes(part.reading.event_model, size)
            ratio = np.log((yes + alpha) / (no + alpha))
            ratio -= formulas.log_denominator(sizes[0], alpha, ways) - formulas.log_denominator(
                sizes[1], alpha, ways
            )
            matrix = features.with_data(matrix, matrix.data * (totals > 0)[matrix.indices]).copy()
            matrix.eliminate_zeros()
            known.append(matrix.sum(axis=1))
            matrices.append(sparse.diags_array(formulas.damped(part, known[-1])) @ matrix)
            ratios.append(ratio)
        shares = np.full(len(inside), formulas.bias_share(self.model.counted, known), np.float32)
        return (
            sparse.hstack(matrices, format="csr", dtype=np.float32),
            np.vstack(ratios, dtype=np.float32),
            shares,
        )

    def _fit(
        self, matrix: sparse.csr_array, ratios: np.ndarray, shares: np.ndarray, truth: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        priors = prior_log_odds(np.array(self.model.examples), self.model.size).astype(np.float32)
        labels = len(priors)
        energy = matrix.power(2).sum(axis=0)[:, None] * ratios**2
        steps = (
            np.vstack(
                [(PENALTY + _TYPICAL_CURVATURE * energy), np.full(labels, _TYPICAL_CURVATURE * len(truth))],
                dtype=np.float32,
            )
            ** -0.5
        )

        def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            self.tick()
            point = scaled.reshape(-1, labels) * steps
            scores = priors + matrix @ (point[:-1] * ratios) + np.outer(shares, point[-1])
            value = (np.logaddexp(0, scores) - truth * scores).sum(dtype=float)
            value += 0.5 * PENALTY * float((point[:-1] ** 2).sum()) + 0.5 * BIAS_PENALTY * float(
                (point[-1] ** 2).sum()
            )
            residuals = special.expit(scores) - truth
            gradient = np.vstack(
                [
                    (matrix.T @ residuals) * ratios + PENALTY * point[:-1],
                    shares @ residuals + BIAS_PENALTY * point[-1],
                ]
            )
            return value, (gradient * steps).ravel()

        point = (
            descent.minimise(loss, np.zeros(steps.size, np.float32), 0, ITERATIONS).reshape(-1, labels)
            * steps
        )
        return point[:-1], point[-1].astype(float)
