"""Fitting Tuned's weights to the log loss of the leave-one-out scores.

score = log prior + bias + Σ w(f)·log P(f | label), with w(f) = g + δ(f). Features of one column, sort and
rarity share their g, which also calibrates the probabilities. δ is held near 0 by λ·Σδ².
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from classifier.bayes import formulas, leave_one_out
from classifier.bayes.counts import Inputs
from classifier.bayes.model import Counted, Gaussian, Model
from classifier.bayes.tuned.descent import minimise
from classifier.bayes.tuned.linear_scores import Linear
from classifier.bayes.vocabulary import Tally

RARITIES = (3, 12)  # a feature seen fewer times than each of these shares a weight with its like
TEXT_PENALTY = 30.0
VALUE_PENALTY = 10.0
SHARED_PENALTY = 1.0
BIAS_PENALTY = 0.5
_LOWEST_LOG = -200.0
_DECIMALS = 4

Tick = Callable[[], object]


@dataclass(frozen=True, eq=False)
class Terms:
    """One column's part in a fit. `bases[k]` is the scores that shared weight k multiplies.

    `classes` gives each word's shared weight. The last shared weight is the column's own where it has
    a term with no word: a Gaussian's density, or Bernoulli's absent words.
    """

    part: Counted | Gaussian
    bases: np.ndarray
    shared: np.ndarray
    usual: float = 1.0
    linear: Linear | None = None
    classes: np.ndarray | None = None
    penalty: float = VALUE_PENALTY


@dataclass(frozen=True, eq=False)
class Fit:
    """`scores` are the rows' leave-one-out scores under the fitted weights, which flatter them."""

    terms: Sequence[Terms]
    shared: np.ndarray
    biases: np.ndarray
    scores: np.ndarray
    deltas: Mapping[int, np.ndarray]

    def apply(self, model: Model, tallies: Mapping[int, Tally]) -> tuple[Model, dict[int, Tally]]:
        """Weights are rounded, so that the ones shown are the ones used. A number column that never
        varied in the fit gets no weight."""
        column_weights, weighted, start = {}, {}, 0
        for terms in self.terms:
            column, fitted = terms.part.column, self.shared[start : start + len(terms.shared)]
            start += len(fitted)
            shared = np.full(_CLASSES + 1, terms.usual)
            shared[terms.shared] = fitted
            column_weights[column] = round(float(fitted[-1]) if len(fitted) else terms.usual, _DECIMALS)
            if terms.classes is not None:
                weights = shared[terms.classes] + self.deltas.get(column, 0.0)
                weighted[column] = replace(tallies[column], weights=weights.round(_DECIMALS))
        model = replace(
            model,
            counted=tuple(replace(part, weight=column_weights[part.column]) for part in model.counted),
            gaussians=tuple(
                replace(part, weight=column_weights.get(part.column, 0.0)) for part in model.gaussians
            ),
            biases=tuple(self.biases.round(_DECIMALS).tolist()),
        )
        return model, weighted


_CLASSES = 8 * (len(RARITIES) + 1)


def terms_of(
    part: Counted | Gaussian,
    tallies: Mapping[int, Tally],
    inputs: Inputs,
    leaving: sparse.csr_array,
    tick: Tick,
) -> Terms:
    tick()
    cells = inputs[part.column]
    if isinstance(part, Gaussian):
        logs, _ = leave_one_out.gaussian_scores(part, cells, leaving)
        return Terms(part, _centred(logs)[None], np.array([_CLASSES]))
    tally = tallies[part.column]
    linear = Linear.of(part, tally, cells, leaving)
    classes, columns = np.zeros(len(tally.words), int), np.zeros(len(linear.words), int)
    if part.reading.recipe:
        sorts = _sorts(tally.words) * (len(RARITIES) + 1)
        classes = sorts + np.searchsorted(RARITIES, tally.totals, side="right")
        columns = sorts[linear.words] + np.searchsorted(RARITIES, linear.remaining, side="right")
    shared = np.flatnonzero(np.bincount(columns)).tolist()
    bases = []
    for each in shared:
        tick()
        bases.append(linear.scores(columns == each))
    if part.reading.event_model == "bernoulli":
        absent = leave_one_out.absent_scores(part, tally, cells, leaving)
        bases.append(_centred(absent * linear.scales[:, None]))
        shared.append(_CLASSES)
    stacked = np.array(bases, np.float32).reshape(len(bases), *leaving.shape)
    if not part.reading.recipe:
        return Terms(part, stacked, np.array(shared, int), 1.0, linear, classes)
    penalty = TEXT_PENALTY / float(np.mean(linear.scales**-2))
    return Terms(part, stacked, np.array(shared, int), 0.5, linear, classes, penalty)


def _sorts(words: pl.Series) -> np.ndarray:
    """0 for a word, 1 for a pair, 2 for a pair with an end of the text, and its length for an n-gram."""
    word = pl.col("word")
    sort = (
        pl.when(word.str.contains(" ", literal=True))
        .then(1 + (word.str.starts_with("<start>") | word.str.ends_with("<end>")).cast(pl.Int64))
        .when(word.str.starts_with("~") & (word != "~"))
        .then((word.str.len_chars().cast(pl.Int64) - 1).clip(3, 7))
        .otherwise(0)
    )
    return words.to_frame("word").select(sort).to_series().to_numpy()


def _centred(logs: np.ndarray) -> np.ndarray:
    """One wild number must not steer the whole fit, so logs far behind the best are clipped."""
    logs = np.maximum(logs - logs.max(axis=1, keepdims=True), _LOWEST_LOG)
    return (logs - logs.mean(axis=1, keepdims=True)).astype(np.float32)


class Objective:
    """The penalised log loss and its gradient. Each parameter is scaled by a guess at its curvature,
    with which L-BFGS needs only some tens of steps.

    Leaving an example out always lowers its own label's score a little. A negative shared weight could
    read the label from that, so none may go below 0.
    """

    def __init__(
        self, terms: Sequence[Terms], examples: Sequence[int], truth: np.ndarray, tick: Tick
    ) -> None:
        self.terms, self.truth, self.tick = terms, truth, tick
        sizes = np.maximum(examples, 0.5)
        self.log_priors = formulas.log(sizes / sizes.sum()).astype(np.float32)
        empty = np.zeros((0, len(truth), len(sizes)), np.float32)
        bases = np.concatenate([empty, *(each.bases for each in terms)])
        self.bases = bases.reshape(len(bases), len(truth) * len(sizes))
        self.usual = np.array([each.usual for each in terms for _ in each.shared])
        energy = np.einsum("ij,ij->i", self.bases, self.bases) / len(sizes)
        self.steps = (
            np.concatenate(
                [SHARED_PENALTY + 0.1 * energy, BIAS_PENALTY + 0.1 * len(truth) * sizes / sizes.sum()]
            )
            ** -0.5
        )
        self.free: list[tuple[Terms, Linear, np.ndarray, np.ndarray, slice]] = []

    def fit_shared(self, iterations: int = 30) -> Fit:
        """Fits the shared weights and the biases, with every δ at 0."""
        start = np.zeros(len(self.steps))
        start[: len(self.usual)] = 0.2 * self.usual / max(len(self.usual), 1) ** 0.5
        return self._minimise(start, iterations)

    def fit_all(self, shared: Fit, iterations: int = 40) -> Fit:
        for terms in self.terms:
            if terms.linear and len(terms.linear.words):
                words, places = np.unique(terms.linear.words, return_inverse=True)
                span = slice(len(self.steps), len(self.steps) + len(words))
                curvature = terms.penalty + 0.1 * np.bincount(places, terms.linear.curvature())
                self.free.append((terms, terms.linear, words, places, span))
                self.steps = np.concatenate([self.steps, curvature**-0.5])
        start = np.concatenate([shared.shared, shared.biases])
        return self._minimise(np.pad(start, (0, len(self.steps) - len(start))), iterations)

    def _minimise(self, start: np.ndarray, iterations: int) -> Fit:
        point = minimise(self._loss, start / self.steps, len(self.usual), iterations) * self.steps
        deltas = {}
        for terms, _, words, _, span in self.free:
            assert terms.classes is not None
            deltas[terms.part.column] = np.bincount(words, point[span], len(terms.classes))
        shared, biases = self._split(point)
        return Fit(self.terms, shared, biases, self._scores(point), deltas)

    def _split(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return point[: len(self.usual)], point[len(self.usual) :][: len(self.log_priors)]

    def _scores(self, point: np.ndarray) -> np.ndarray:
        shared, biases = self._split(point.astype(np.float32))
        scores = np.einsum("i,ij->j", shared, self.bases).reshape(len(self.truth), -1)
        scores += self.log_priors + biases
        for _, linear, _, places, span in self.free:
            scores += linear.scores(point[span][places])
        return scores

    def _loss(self, scaled: np.ndarray) -> tuple[float, np.ndarray]:
        self.tick()
        point = scaled * self.steps
        shared, biases = self._split(point)
        losses, residuals = log_losses(self._scores(point), self.truth)
        residuals[np.arange(len(self.truth)), self.truth] -= 1
        loss = losses.sum(dtype=float) + SHARED_PENALTY * ((shared - self.usual) ** 2).sum()
        loss += BIAS_PENALTY * (biases**2).sum()
        gradient = [
            np.einsum("ij,j->i", self.bases, residuals.ravel()) + 2 * SHARED_PENALTY * (shared - self.usual),
            residuals.sum(axis=0) + 2 * BIAS_PENALTY * biases,
        ]
        for terms, linear, _, places, span in self.free:
            loss += terms.penalty * (point[span] ** 2).sum()
            gradient.append(np.bincount(places, linear.gradient(residuals)) + 2 * terms.penalty * point[span])
        return loss, np.concatenate(gradient) * self.steps


def log_losses(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's −log P(its label), and all the probabilities."""
    shares = scores - scores.max(axis=1, keepdims=True)
    own = shares[np.arange(len(truth)), truth]
    np.exp(np.maximum(shares, -60, out=shares), out=shares)  # denormal numbers are slow
    totals = shares.sum(axis=1, keepdims=True)
    shares /= totals
    return np.log(totals[:, 0]) - own, shares
