"""Two versions side by side, on the examples that both were tested on."""

import math
from dataclasses import dataclass

import polars as pl

from classifier.models import Evaluation
from classifier.services.classifiers import evaluations


@dataclass(frozen=True, eq=False)
class Verdicts:
    """`changed` has number, label, before, after, probability and effect (fixed, broken or other)."""

    shared: int
    changed: pl.DataFrame

    def having(self, effect: str) -> pl.DataFrame:
        return self.changed.filter(effect=effect)

    @property
    def beyond_chance(self) -> bool:
        """McNemar's test at 5%, with the correction for continuity."""
        fixed, broken = self.having("fixed").height, self.having("broken").height
        return abs(fixed - broken) - 1 > 1.96 * math.sqrt(fixed + broken)


def verdicts(before: Evaluation, after: Evaluation) -> Verdicts:
    """Both versions are judged by the label that the second one saw."""
    earlier = evaluations.outcomes(before).select("number", before="predicted")
    both = evaluations.outcomes(after).rename({"predicted": "after"}).join(earlier, on="number")
    label = pl.col("label")
    effect = (
        pl.when(label == pl.col("after"))
        .then(pl.lit("fixed"))
        .when(label == pl.col("before"))
        .then(pl.lit("broken"))
        .otherwise(pl.lit("other"))
    )
    changed = both.filter(pl.col("before").ne_missing(pl.col("after"))).with_columns(effect=effect)
    return Verdicts(both.height, changed.sort("number"))


def label_moves(before: Evaluation, after: Evaluation) -> list[tuple[str, float, float]]:
    """Each label's F1 in both, the largest move first."""
    earlier = {row["label"]: row["f1"] for row in before.report["labels"]}
    moves = [
        (row["label"], earlier[row["label"]], row["f1"])
        for row in after.report["labels"]
        if earlier.get(row["label"], row["f1"]) != row["f1"]
    ]
    return sorted(moves, key=lambda move: -abs(move[2] - move[1]))
