"""How good a model is, judged on examples that it was not fitted to."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from classifier.bayes import formulas
from classifier.bayes.batch.prediction import label_names, score_table
from classifier.bayes.formulas import Verdicts
from classifier.bayes.model import Model
from classifier.bayes.table import Table
from classifier.errors import Refusal

MOST_SUSPECTS = 500
TINY_LABEL = 10
UNBALANCED = 5
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`outcomes` has a row per judged example: number, label, predicted (null if ruled out), probability.

    `report` is JSON, with every share from 0 to 1:

    - method ("leave-one-out", "cross-validation", "hold-out" or "test file"), method_text, examples
    - accuracy, accuracy_interval ([low, high], 95%), baseline, baseline_label, macro_f1, log_loss
    - calibration_error, and calibration: [{low, high, examples, confidence, accuracy}], non-empty bins
    - labels: [{label, examples, predicted, correct, precision, recall, f1}]
    - confusions: [{label, predicted, examples}], the mistakes only, commonest first
    - dial: [{threshold, decided, accuracy}], by rising threshold
    - warnings: [{kind, message}], of the kinds unbalanced, tiny, giveaway and unknown_labels
    - suspects: [{number, label, suggested, probability, label_probability}], likeliest wrong first
    """

    report: dict[str, Any]
    outcomes: pl.DataFrame


@dataclass(frozen=True)
class DialPoint:
    """With this threshold the model decides the share `decided`, and is right on `accuracy` of those."""

    threshold: float
    decided: float
    accuracy: float


def evaluate(
    model: Model, tables: Table | Iterable[Table], words: pl.DataFrame | Callable[[Table], pl.DataFrame]
) -> Evaluation:
    """Judges a model on a test file. A label that the model does not know counts as wrong."""
    frames = [
        judge(model, scored.table, scored.scores, scored.verdicts)
        for table in ([tables] if isinstance(tables, Table) else tables)
        for scored in score_table(model, table.labelled(), words(table) if callable(words) else words)
    ]
    if not sum(frame.height for frame in frames):
        raise Refusal("The test file has no labelled examples. Check which column holds the label.")
    judged = pl.concat(frames)
    unknown = sorted(set(judged["label"].unique()) - set(model.labels))
    message = f"The model does not know {_named(unknown)}, so those examples count as wrong."
    warnings = [{"kind": "unknown_labels", "message": message}] if unknown else []
    return summarise(judged, "test file", "Measured on a separate test file.", warnings)


def judge(model: Model, table: Table, scores: np.ndarray, verdicts: Verdicts) -> pl.DataFrame:
    """What the report needs of each example. `doubt` is how far the label's score is behind the best."""
    truth, rows = table.label_indexes(model.labels), np.arange(len(table))
    with np.errstate(invalid="ignore"):
        doubt = np.nan_to_num(scores[rows, verdicts.winners] - scores[rows, truth])
    return table.frame.select("number", "label").with_columns(
        predicted=label_names(model, verdicts.winners),
        probability=verdicts.confidence,
        label_probability=np.where(truth < 0, 0.0, verdicts.probabilities[rows, truth]),
        decided=verdicts.statuses == formulas.OK,
        doubt=np.where(truth < 0, 0.0, doubt),
    )


def summarise(
    judged: pl.DataFrame,
    method: str,
    method_text: str,
    warnings: Sequence[Mapping[str, str]],
    suspected: pl.DataFrame | None = None,
) -> Evaluation:
    judged = judged.with_columns(right=pl.col("label").eq_missing(pl.col("predicted")))
    size, right = judged.height, int(judged["right"].sum())
    labels, bins = _per_label(judged), _calibration(judged)
    commonest = max(labels, key=lambda row: row["examples"])
    likelihoods = np.maximum(judged["label_probability"].to_numpy(), _LEAST_PROBABILITY)
    report = {
        "method": method,
        "method_text": method_text,
        "examples": size,
        "accuracy": right / size,
        "accuracy_interval": wilson(right, size),
        "baseline": commonest["examples"] / size,
        "baseline_label": commonest["label"],
        "macro_f1": sum(row["f1"] for row in labels) / len(labels),
        "log_loss": abs(float(np.log(likelihoods).mean())),
        "calibration_error": sum(b["examples"] * abs(b["accuracy"] - b["confidence"]) for b in bins) / size,
        "calibration": bins,
        "labels": labels,
        "confusions": _confusions(judged),
        "dial": _dial(judged),
        "warnings": list(warnings),
        "suspects": _suspects(judged if suspected is None else suspected),
    }
    return Evaluation(report, judged.select("number", "label", "predicted", "probability"))


def wilson(right: int, size: int, z: float = 1.96) -> list[float]:
    """Wilson's interval for a share, at 95% by default."""
    middle, reach = right + z * z / 2, z * math.sqrt(right * (size - right) / size + z * z / 4)
    return [max((middle - reach) / (size + z * z), 0.0), min((middle + reach) / (size + z * z), 1.0)]


def dial_at(report: Mapping[str, Any], target_accuracy: float) -> DialPoint | None:
    """The setting that decides most while right at least that often, or None if none is."""
    return next((DialPoint(**at) for at in report["dial"] if at["accuracy"] >= target_accuracy), None)


def threshold_for(report: Mapping[str, Any], target_accuracy: float) -> float:
    """The threshold of `dial_at`. Refuses a target that no threshold reaches."""
    if not 0 <= target_accuracy <= 1:
        raise Refusal("The target accuracy must be from 0% to 100%.")
    point = dial_at(report, target_accuracy)
    if point is None:
        best = max((at["accuracy"] for at in report["dial"]), default=0.0)
        raise Refusal(
            f"No threshold makes this version {target_accuracy:.1%} right. "
            f"Its surest answers are {best:.1%} right: choose a lower target."
        )
    return point.threshold


def label_warnings(model: Model) -> list[dict[str, str]]:
    sizes = dict(zip(model.labels, model.examples, strict=True))
    largest, smallest = max(sizes, key=sizes.__getitem__), min(sizes, key=sizes.__getitem__)
    warnings = []
    if sizes[largest] >= UNBALANCED * sizes[smallest]:
        message = (
            f"The labels are unbalanced: “{largest}” has {sizes[largest]:,} examples and “{smallest}” has "
            f"{sizes[smallest]:,}. Accuracy can hide a rare label's mistakes, so read macro-F1 and recall."
        )
        warnings.append({"kind": "unbalanced", "message": message})
    if tiny := [label for label, size in sizes.items() if size < TINY_LABEL]:
        message = (
            f"There are fewer than {TINY_LABEL} examples of {_named(tiny)}. Add more to trust the figures."
        )
        warnings.append({"kind": "tiny", "message": message})
    return warnings


def _named(labels: Sequence[str]) -> str:
    names = ", ".join(f"“{label}”" for label in labels[:5])
    more = f" and {len(labels) - 5:,} more" if len(labels) > 5 else ""
    return f"the label{'s' * (len(labels) > 1)} {names}{more}"


def _per_label(judged: pl.DataFrame) -> list[dict[str, Any]]:
    actual = judged.group_by("label").agg(examples=pl.len(), correct=pl.col("right").sum())
    predicted = judged.drop_nulls("predicted").group_by(label="predicted").agg(predicted=pl.len())
    correct = pl.col("correct")
    return (
        actual.join(predicted, on="label", how="full", coalesce=True)
        .fill_null(0)
        .with_columns(
            precision=correct / pl.col("predicted"),
            recall=correct / pl.col("examples"),
            f1=2 * correct / (pl.col("examples") + pl.col("predicted")),
        )
        .fill_nan(0.0)
        .sort("label")
        .to_dicts()
    )


def _calibration(judged: pl.DataFrame) -> list[dict[str, Any]]:
    tenth = (pl.col("probability") * 10).floor().clip(0, 9)
    return (
        judged.group_by(low=tenth / 10, high=(tenth + 1) / 10)
        .agg(examples=pl.len(), confidence=pl.col("probability").mean(), accuracy=pl.col("right").mean())
        .sort("low")
        .to_dicts()
    )


def _confusions(judged: pl.DataFrame) -> list[dict[str, Any]]:
    mistakes = judged.filter(~pl.col("right")).drop_nulls("predicted")
    cells = mistakes.group_by("label", "predicted").agg(examples=pl.len())
    return cells.sort("examples", "label", "predicted", descending=[True, False, False]).to_dicts()


def _dial(judged: pl.DataFrame) -> list[dict[str, float]]:
    """A point for about every half per cent of the examples. Ties and empty inputs are never decided."""
    decided = judged.filter("decided").select("probability", "right").sort("probability")
    if not decided.height:
        return []
    confidence = decided["probability"].to_numpy()
    right_from = np.cumsum(decided["right"].to_numpy()[::-1])[::-1]
    steps = np.arange(200) * len(confidence) // 200
    return [
        {
            "threshold": float(confidence[start]) if start else 0.0,
            "decided": (len(confidence) - start) / judged.height,
            "accuracy": int(right_from[start]) / (len(confidence) - start),
        }
        for start in np.unique(np.searchsorted(confidence, confidence[steps])).tolist()
    ]


def _suspects(judged: pl.DataFrame) -> list[dict[str, Any]]:
    return (
        judged.filter("decided", pl.col("doubt") > 0, pl.col("label") != pl.col("predicted"))
        .sort("doubt", "number", descending=[True, False])
        .head(MOST_SUSPECTS)
        .select("number", "label", pl.col("predicted").alias("suggested"), "probability", "label_probability")
        .to_dicts()
    )
