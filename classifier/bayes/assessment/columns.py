"""Which columns matter: the held-out accuracy of each column alone, and of the model without it.

A score is a sum over the columns, so no column is counted again. Textbook's figures come from leaving terms
out of that sum. Tuned's remaining columns are weighed afresh, as they would be in a real retraining.
Each is offered unweighted too, for one that the model had no use for may be what takes over.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NotRequired, TypedDict

import numpy as np

from classifier.bayes import features, formulas
from classifier.bayes.assessment.column_scores import ColumnScores
from classifier.bayes.model import Model
from classifier.bayes.progress import Tick
from classifier.bayes.table import Table
from classifier.bayes.tuned import weights

Leak = Literal["", "possible", "likely", "certain"]

FEWEST_EXAMPLES = 20
GIVEAWAY = 0.99  # a column that is this accurate alone
EASY_GUESS = 0.97  # where one label has this share of the examples, every column looks accurate
# A column may be a leak if the model makes this many times the mistakes without it.
POSSIBLE_LEAK = 2.0
LIKELY_LEAK = 4.0
LEAST_LEAK = 0.05  # of accuracy
_CLEARLY = 3.0  # standard errors
_FEWEST_FILLED = 10  # cells, to say that a column is filled in for one label only
_MOST_LUCK = 0.001  # the chance that so many examples, drawn at random, would share their label
_ROW_NUMBER_FILL = 0.9  # of the rows; a few scattered values may all differ by chance
_ROW_NUMBER_SPREAD = 2  # whole numbers that fill half of their range, with no repeat, number the rows
# Weights are refitted on a bounded number of rows. The work is rows × labels × columns².
_REFIT_WORK = 20_000_000
_REFIT_ROWS = (200, 4_000)


class ColumnFigures(TypedDict):
    column: int
    alone: float
    without: float
    leak: Leak
    numbers_rows: bool
    filled_only_for: NotRequired[str]  # a label


class Columns(TypedDict):
    """`accuracy` is with every column, and `baseline` with none, on the same `examples`."""

    examples: int
    accuracy: float
    baseline: float
    figures: list[ColumnFigures]


def measure(model: Model, scores: ColumnScores, sample: Table, tick: Tick) -> Columns:
    """Judges the rows of `scores` with each column alone, and with all the others."""
    columns = [column for column in model.parts if column in scores.logs]
    judged = len(scores.truth)
    accuracy = _accuracy(sum(scores.logs.values(), scores.log_priors), scores.truth)
    baseline = float(np.bincount(scores.truth).max() / judged)
    # Weights flatter the rows that they are refitted to, and by about as much with a column as without it.
    flattery = _accuracy_with(columns, model, scores, tick) - accuracy

    figures = []
    for column in columns:
        alone = _accuracy_with([column], model, scores, tick)
        without = _accuracy_with([other for other in columns if other != column], model, scores, tick)
        without = min(max(without - flattery, 0.0), 1.0)
        leak: Leak = ""
        if judged >= FEWEST_EXAMPLES and baseline <= EASY_GUESS:
            leak = _leak(alone, without, accuracy, judged, model.columns[column].is_text)
        numbers_rows = _numbers_rows(sample, column, sum(model.examples))
        each = ColumnFigures(
            column=column, alone=alone, without=without, leak=leak, numbers_rows=numbers_rows
        )
        only_label = _only_label_filled(sample, column)
        if only_label is not None and leak != "certain":
            each["leak"] = "likely"
            each["filled_only_for"] = only_label
        figures.append(each)
    return Columns(examples=judged, accuracy=accuracy, baseline=baseline, figures=figures)


def warnings(model: Model, columns: Columns | None) -> list[dict[str, str]]:
    """Warns of each column that seems to give the label away, or only to number the rows."""
    if columns is None:
        return []
    found = []
    for each in columns["figures"]:
        name = model.columns[each["column"]].name
        if each["numbers_rows"]:
            message = (
                f"The column “{name}” is different in every row, as a row number or an id is. "
                "It says nothing of a new row, so leave it out."
            )
            found.append({"kind": "row_number", "message": message})
        elif each["leak"] == "certain":
            message = f"The column “{name}” alone gives the label {each['alone']:.0%} of the time. {_ADVICE}"
            found.append({"kind": "giveaway", "message": message})
        elif "filled_only_for" in each:
            message = (
                f"The column “{name}” is filled in only where the label is “{each['filled_only_for']}”, "
                f"among the examples checked, {_DEGREES['likely']}. "
                "This goes by which cells are filled in, so it holds even if the column adds no accuracy. "
                f"{_ADVICE}"
            )
            found.append({"kind": "filled_for_one_label", "message": message})
        elif each["leak"]:
            message = (
                f"The column “{name}” takes the accuracy from {each['without']:.1%} to "
                f"{columns['accuracy']:.1%}, {_DEGREES[each['leak']]}. {_ADVICE}"
            )
            found.append({"kind": "leak", "message": message})
    return found


_ADVICE = "If it is only filled in once the label is known, leave it out."
_DEGREES = {"possible": "so much rests on it", "likely": "so it probably gives the label away"}


def _accuracy_with(columns: Sequence[int], model: Model, scores: ColumnScores, tick: Tick) -> float:
    tick()
    if not model.weighted:
        return _accuracy(sum((scores.logs[column] for column in columns), scores.log_priors), scores.truth)
    affordable = _REFIT_WORK // (len(model.labels) * len(scores.logs) ** 2)
    rows = slice(int(np.clip(affordable, *_REFIT_ROWS)))
    bases = []
    terms = []
    for column in columns:
        for logs, usual in ((scores.logs[column], 1.0), (scores.unweighted[column], 0.0)):
            bases.append(logs)
            terms.append(replace(weights.wordless_terms(model.parts[column], logs[rows]), usual=usual))
    fit = weights.Objective(terms, model.examples, scores.truth[rows], tick).fit_shared()
    log_priors = formulas.log_priors(replace(model, biases=tuple(fit.biases)))
    weighted = (weight * logs for weight, logs in zip(fit.shared, bases, strict=True))
    return _accuracy(sum(weighted, np.broadcast_to(log_priors, scores.log_priors.shape)), scores.truth)


def _accuracy(total: np.ndarray, truth: np.ndarray) -> float:
    winners = formulas.decide(total, informed=np.ones(len(total), bool)).winners
    return float(np.mean(winners == truth))


def _leak(alone: float, without: float, accuracy: float, judged: int, is_text: bool) -> Leak:
    """A text is expected to carry most of a model, so only one that is all but always right is suspect."""
    if alone >= GIVEAWAY:
        return "certain"
    standard_error = math.sqrt(without * (1 - without) / judged)
    if is_text or accuracy - without < max(LEAST_LEAK, _CLEARLY * standard_error):
        return ""
    if 1 - without >= LIKELY_LEAK * (1 - accuracy):
        return "likely"
    if 1 - without >= POSSIBLE_LEAK * (1 - accuracy):
        return "possible"
    return ""


def _only_label_filled(sample: Table, column: int) -> str | None:
    """Finds a leak of one label among several, or of a rare one, which may hardly move the accuracy."""
    labels = sample.frame["label"]
    filled = labels.filter(sample.cells(column).is_not_null()).drop_nulls()
    if len(filled) < _FEWEST_FILLED or filled.n_unique() > 1:
        return None
    label: str = filled[0]
    share = (labels == label).sum() / labels.count()
    return label if share ** len(filled) <= _MOST_LUCK else None


def _numbers_rows(sample: Table, column: int, examples: int) -> bool:
    cells = sample.cells(column).drop_nulls()
    if sample.columns[column].is_text or len(cells) < max(FEWEST_EXAMPLES, _ROW_NUMBER_FILL * len(sample)):
        return False
    if not cells.head(FEWEST_EXAMPLES).is_unique().all() or cells.n_unique() < len(cells):
        return False
    if sample.columns[column].is_category:
        return True
    values = features.number_values(cells)
    return bool((values == values.round()).all() and np.ptp(values) <= _ROW_NUMBER_SPREAD * examples)
