"""Log scores of many inputs at once."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import sparse

from classifier.bayes import formulas
from classifier.bayes.counts import Inputs
from classifier.bayes.features import Features
from classifier.bayes.model import Counted, Gaussian, Model
from classifier.bayes.vocabulary import Tally

# A column's summed log factors (rows by labels), and which rows it knew anything about.
Scores = tuple[np.ndarray, np.ndarray]


def score(model: Model, tallies: Mapping[int, Tally], inputs: Inputs, rows: int) -> Scores:
    """The inputs' features must be over the tallies' words."""
    scores, informed = np.tile(formulas.log_priors(model), (rows, 1)), np.zeros(rows, bool)
    for column, part in model.parts.items():
        if isinstance(part, Counted):
            logs, known = counted_scores(part, tallies[column], inputs[column])
        else:
            logs, known = gaussian_scores(part, inputs[column])
        scores += logs
        informed |= known
    return scores, informed


def counted_scores(part: Counted, tally: Tally, features: Features) -> Scores:
    matrix, alpha = features.matrix, part.reading.alpha
    weights = tally.weights_or(part.weight)[:, None]

    def factors(words: slice, counts: np.ndarray) -> np.ndarray:
        logs = formulas.log_factors(part, counts, alpha)
        return logs if (weights == 1).all() else formulas.weigh(logs, weights[words])

    logs, known = product(matrix, tally, factors), matrix.sum(axis=1)
    if part.reading.event_model == "bernoulli":
        totals = np.array(part.totals, float)
        present = product(matrix, tally, lambda _, counts: formulas.log_absent(counts, totals, alpha))
        absent = formulas.settle(formulas.log_empty_text(part, alpha) - present)
        logs += np.where(features.filled[:, None], formulas.weigh(absent, part.weight), 0.0)
    if part.reading.damping:
        logs *= formulas.damped(part, known)[:, None]
    return logs, known > 0


def gaussian_scores(part: Gaussian, values: np.ndarray) -> Scores:
    known = ~np.isnan(values)
    logs = formulas.log_density(part, formulas.bells_of(part), formulas.standardise(part, values)[:, None])
    return np.where(known[:, None], part.weight * logs, 0.0), known


def product(
    matrix: sparse.csr_array, tally: Tally, values: Callable[[slice, np.ndarray], np.ndarray]
) -> np.ndarray:
    """matrix @ values(counts), with only a block of the counts dense at a time."""
    total = None
    for words, counts in tally.blocks():
        block = (matrix if len(counts) == matrix.shape[1] else matrix[:, words]) @ values(words, counts)
        total = block if total is None else total + block
    assert total is not None
    return total
