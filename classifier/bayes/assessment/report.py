"""Gathering the assessments into a version's report."""

from dataclasses import replace

from classifier.bayes.assessment import columns, learning_curve, newest_rows
from classifier.bayes.assessment.column_scores import ColumnScores
from classifier.bayes.counts import Plan
from classifier.bayes.evaluation import Evaluation
from classifier.bayes.model import Model
from classifier.bayes.progress import Progress, Ticker
from classifier.bayes.table import Table

_TICKS = 300  # roughly, for the progress bar
_WARNINGS_WITH_FIGURES = ("giveaway", "leak", "newest_worse")


def extended(
    evaluation: Evaluation,
    model: Model,
    plan: Plan,
    sample: Table,
    accuracy: float,
    by_column: ColumnScores | None,
    progress: Progress,
    has_meaning: bool = False,
) -> Evaluation:
    """The evaluation with `columns`, `curve` and `newest` in its report, and their warnings.

    Each is None where it does not apply. `model` and `accuracy` are without meaning, as these all are.
    If the version `has_meaning`, the warnings that quote an accuracy say that it is not counted.
    """
    tick = Ticker(progress, "Looking for what would help", _TICKS)
    whole = learning_curve.Point(examples=sum(model.examples), accuracy=accuracy)
    curve = learning_curve.measure(plan, sample, whole, tick)
    newest = newest_rows.measure(plan, sample, accuracy, tick)
    figures = None
    if by_column is not None:
        figures = columns.measure(model, by_column, sample, tick)
    found = [*columns.warnings(model, figures), *newest_rows.warnings(newest)]
    for warning in found:
        if has_meaning and warning["kind"] in _WARNINGS_WITH_FIGURES:
            warning["message"] += " (Measured without meaning.)"
    warnings = [*evaluation.report["warnings"], *found]
    added = {"columns": figures, "curve": curve, "newest": newest, "warnings": warnings}
    return replace(evaluation, report=evaluation.report | added)
