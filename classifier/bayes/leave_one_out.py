"""Leave-one-out by subtraction: each example's scores under the model trained without it and its copies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from classifier.bayes import counts, evaluation, formulas
from classifier.bayes.batch.scoring import Scores, product
from classifier.bayes.counts import Inputs
from classifier.bayes.features import Features, entry_rows, is_filled, used_columns, with_data
from classifier.bayes.model import Counted, Gaussian, Model
from classifier.bayes.table import Table, feature_columns
from classifier.bayes.vocabulary import Tally

MOST_CANNED = 50
CANNED_REPEATS = 10


def copy_groups(table: Table) -> np.ndarray:
    """For each row, the first row with the same cells. A row with no written text stands alone, since equal
    categories, numbers and canned texts are separate observations and not copies."""
    groups = np.arange(len(table))
    texts = [index for index, column in enumerate(table.columns) if column.is_text]
    texts = [index for index in texts if not _is_canned(table.cells(index))]
    if not texts:
        return groups
    cells = [str(index) for index in feature_columns(table.columns)]
    firsts = table.frame.with_row_index().select(pl.col("index").min().over(cells)).to_series().to_numpy()
    return np.where(np.any([is_filled(table.cells(index)) for index in texts], axis=0), firsts, groups)


def _is_canned(cells: pl.Series) -> bool:
    """Whether a few texts come again and again, as a form's list of subjects does."""
    filled = cells.filter(is_filled(cells))
    return filled.n_unique() <= min(MOST_CANNED, len(filled) / CANNED_REPEATS)


def leavers(groups: np.ndarray, truth: np.ndarray, labels: int) -> sparse.csr_array:
    """Rows by labels: how many examples of each label leave with the row, itself included."""
    shape = (int(groups.max(initial=0)) + 1, labels)
    return sparse.csr_array((np.ones(len(truth), np.int32), (groups, truth)), shape=shape)[groups]


def score(model: Model, tallies: Mapping[int, Tally], inputs: Inputs, leaving: sparse.csr_array) -> Scores:
    scores = _log_priors(model, leaving)
    informed = np.zeros(len(scores), bool)
    for column, part in model.parts.items():
        logs, known = column_scores(part, tallies, inputs[column], leaving)
        scores += logs
        informed |= known
    return scores, informed


def _log_priors(model: Model, leaving: sparse.csr_array) -> np.ndarray:
    """Most rows leave alone, and share one of a few sets of priors."""
    examples, firsts = np.array(model.examples), leaving.indices[leaving.indptr[:-1]]
    priors = formulas.log_priors(model, examples=examples - np.eye(len(examples)))[firsts]
    together = np.flatnonzero(leaving.sum(axis=1) > 1)
    priors[together] = formulas.log_priors(model, examples=examples - leaving[together].toarray())
    return priors


def column_scores(
    part: Counted | Gaussian,
    tallies: Mapping[int, Tally],
    cells: Features | np.ndarray,
    leaving: sparse.csr_array,
) -> Scores:
    if isinstance(part, Counted):
        assert isinstance(cells, Features)
        return counted_scores(part, tallies[part.column], cells, leaving)
    assert isinstance(cells, np.ndarray)
    return gaussian_scores(part, cells, leaving)


@dataclass(frozen=True, eq=False)
class Removal:
    """What each row leaves behind. A word that only the leavers have becomes unknown, and V shrinks by one.

    `kept` is the matrix with 0 for those words, and `remaining` each entry's count over all labels.
    """

    kept: sparse.csr_array
    remaining: np.ndarray
    known: np.ndarray
    denominators: np.ndarray


def remove(part: Counted, tally: Tally, matrix: sparse.csr_array, leaving: sparse.csr_array) -> Removal:
    event, copies = part.reading.event_model, leaving.sum(axis=1)
    remaining = tally.totals.take(matrix.indices)
    remaining -= (
        matrix.data * np.repeat(copies, np.diff(matrix.indptr)) if copies.max(initial=0) > 1 else matrix.data
    )
    lost = np.flatnonzero(remaining <= 0)
    kept = with_data(matrix, matrix.data.astype(float))
    kept.data[lost] = 0.0
    size = part.size - np.diff(np.searchsorted(lost, matrix.indptr))

    lengths = np.ones(len(size)) if event == "bernoulli" else matrix.sum(axis=1)
    totals = np.array(part.totals, float) - leaving.multiply(lengths[:, None]).toarray()
    totals = formulas.evidence(event, totals, totals.sum(axis=1, keepdims=True))
    denominators = formulas.log_denominator(
        totals, part.reading.alpha, formulas.outcomes(event, size[:, None])
    )
    return Removal(kept, remaining, kept.sum(axis=1), denominators)


def by_remainder(removal: Removal, tally: Tally) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """The kept matrix with a column for each (word, count that remains of it), and those two lists."""
    kept, size = removal.kept, len(tally.words)
    odd = np.flatnonzero((removal.remaining != tally.totals[kept.indices] - 1) & (removal.remaining > 0))
    keys, places = np.unique(removal.remaining[odd] * size + kept.indices[odd], return_inverse=True)
    codes = kept.indices.copy()
    codes[odd] = size + places
    matrix = sparse.csr_array(
        (kept.data.copy(), codes, kept.indptr.copy()), (kept.shape[0], size + len(keys))
    )
    matrix.eliminate_zeros()
    used, matrix = used_columns(matrix)
    words = np.concatenate([np.arange(size), keys % max(size, 1)])
    return words[used], np.concatenate([tally.totals - 1, keys // max(size, 1)])[used], matrix


def log_numerators(event_model: str, counts: np.ndarray, totals: Any, alpha: float) -> np.ndarray:
    smoothed = np.maximum(formulas.evidence(event_model, counts, totals), 0.0)
    smoothed += alpha
    return formulas.countable_log(smoothed, alpha)


def counted_scores(part: Counted, tally: Tally, features: Features, leaving: sparse.csr_array) -> Scores:
    event, removal = part.reading.event_model, remove(part, tally, features.matrix, leaving)
    logs, weight = _numerators(part, tally, removal, leaving)
    logs -= weight[:, None] * removal.denominators
    if event == "complement":
        sole = logs.imag
        logs = np.where(sole < sole.sum(axis=1, keepdims=True) - 0.5, -np.inf, -logs.real)
    elif not part.reading.alpha:
        logs = formulas.settle(logs)
    if event == "bernoulli":
        logs += formulas.weigh(absent_scores(part, tally, features, leaving), part.weight)
    if part.reading.damping:
        logs *= formulas.damped(part, removal.known)[:, None]
    return logs, removal.known > 0


def _numerators(
    part: Counted, tally: Tally, removal: Removal, leaving: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray]:
    """Σ weight·times·log(count + α), and each row's Σ weight·times.

    One product serves the labels that lose nothing, and the rest are done again.
    """
    event, alpha, matrix, totals = part.reading.event_model, part.reading.alpha, removal.kept, tally.totals
    if event == "complement":  # every label's count depends on what remains of the word
        words, totals, matrix = by_remainder(removal, tally)
        tally = tally.take(words)

    def weighted(times: sparse.csr_array) -> sparse.csr_array:
        return times if tally.weights is None else with_data(times, times.data * tally.weights[times.indices])

    sums = product(
        weighted(matrix),
        tally,
        lambda block, counts: log_numerators(event, counts, totals[block, None], alpha),
    )
    rows, own, labels, copies = own_entries(matrix, leaving)
    left = totals[own.indices] if event == "complement" else None
    logs = log_numerators(event, tally.at(own.indices, labels) - copies * own.data, left, alpha)
    logs *= weighted(own).data
    sums[rows, leaving.indices] = with_data(own, logs).sum(axis=1)
    return sums, removal.known if tally.weights is None else matrix @ tally.weights


def absent_scores(part: Counted, tally: Tally, features: Features, leaving: sparse.csr_array) -> np.ndarray:
    alpha, totals, matrix = part.reading.alpha, np.array(part.totals, float), features.matrix
    present = product(matrix, tally, lambda _, counts: formulas.log_absent(counts, totals, alpha))
    absent = formulas.log_empty_text(part, alpha) - present

    rows, own, labels, copies = own_entries(matrix, leaving)
    logs = formulas.log_absent(tally.at(own.indices, labels), totals[labels] - copies, alpha)
    cases, case = np.unique(np.stack([leaving.indices, leaving.data]), axis=1, return_inverse=True)
    empty = [formulas.log_all_absent(part, int(y), totals[int(y)] - gone, alpha) for y, gone in cases.T]
    absent[rows, leaving.indices] = np.array(empty)[case] - with_data(own, logs).sum(axis=1)
    return np.where(features.filled[:, None], formulas.settle(absent), 0.0)


def own_entries(
    matrix: sparse.csr_array, leaving: sparse.csr_array
) -> tuple[np.ndarray, sparse.csr_array, np.ndarray, np.ndarray]:
    """A row of the matrix for each label that loses examples, and each entry's label and loss."""
    rows = entry_rows(leaving)
    own = matrix if len(rows) == matrix.shape[0] else matrix[rows]
    sizes = np.diff(own.indptr)
    return rows, own, np.repeat(leaving.indices, sizes), np.repeat(leaving.data, sizes)


def gaussian_scores(part: Gaussian, values: np.ndarray, leaving: sparse.csr_array) -> Scores:
    """Welford's update, run backwards. A column that is constant without the row is left out."""
    known = ~np.isnan(values)
    standard = np.where(known, formulas.standardise(part, values), 0.0)[:, None]
    gone = leaving.toarray() * known[:, None]
    sizes, offsets = np.array(part.sizes) - gone, standard - np.array(part.means)
    share = gone / np.maximum(sizes, 1)
    means = np.array(part.means) - share * offsets
    squares = np.array(part.squares) - share * np.array(part.sizes) * offsets**2
    squares[(sizes < 2) | (squares < 1e-13 * np.array(part.squares))] = 0.0
    curves = formulas.bells(sizes, means, squares)
    known &= curves.spread[:, 0] > 1e-24 * formulas.bells_of(part).spread
    return np.where(known[:, None], part.weight * formulas.log_density(part, curves, standard), 0.0), known


_GIVEAWAY = 0.99
_GIVEAWAY_EXAMPLES = 2_000


def leave_one_out(
    model: Model,
    tallies: Mapping[int, Tally],
    table: Table,
    leaving: sparse.csr_array,
    tick: Callable[[], object],
    inputs: Inputs | None = None,
) -> pl.DataFrame:
    """Each row's outcome. `inputs` saves reading the table again, and must be over the tallies' words."""
    frames = []
    for rows in table.pieces([part.reading for part in model.counted], len(model.labels)):
        tick()
        piece, used, some = table.take(rows), tallies, inputs
        if some is None or len(piece) < len(table):
            some = counts.read_for(piece, model, tallies) if inputs is None else counts.take(inputs, rows)
            used, some = counts.narrow(tallies, some)
        scores, informed = score(model, used, some, leaving[rows])
        frames.append(evaluation.judge(model, piece, scores, formulas.decide(scores, informed)))
    return pl.concat(frames)


def giveaways(
    model: Model, tallies: Mapping[int, Tally], table: Table, leaving: sparse.csr_array
) -> list[dict[str, str]]:
    """Warns of a column that is all but always right by itself, where guessing would not be."""
    if len(model.parts) < 2 or len(table) < 20 or max(model.examples) > 0.97 * sum(model.examples):
        return []
    stride = max(len(table) // _GIVEAWAY_EXAMPLES, int(table.text_bytes().sum()) // 2_000_000) + 1
    rows = np.arange(0, len(table), stride)
    some, warnings = table.take(rows), []
    used, inputs = counts.narrow(tallies, counts.read_for(some, model, tallies))
    for column, part in model.parts.items():
        logs, _ = column_scores(part, used, inputs[column], leaving[rows])
        guesses = (logs + formulas.log(model.examples)).argmax(axis=1)
        accuracy = np.mean(guesses == some.label_indexes(model.labels))
        if accuracy >= _GIVEAWAY:
            message = (
                f"The column “{model.columns[column].name}” alone gives the label {accuracy:.0%} of the "
                "time. If it is only filled in once the label is known, set it to be ignored."
            )
            warnings.append({"kind": "giveaway", "message": message})
    return warnings
