"""The precision and recall of several labels, as a person would say them."""

from dataclasses import dataclass

from classifier import bayes
from classifier.web.evaluations.figures import Report

FEWEST_TO_TELL = 10  # examples; a share of fewer is given as a count


@dataclass(frozen=True)
class LabelResult:
    """`is_known` is false for a test file's label that the model never learnt."""

    label: str
    examples: int
    predicted: int
    correct: int
    f1: float
    is_known: bool

    @property
    def missed(self) -> int:
        return self.examples - self.correct

    @property
    def false_alarms(self) -> int:
        return self.predicted - self.correct

    @property
    def is_too_few(self) -> bool:
        return self.examples < FEWEST_TO_TELL

    @property
    def marks_few(self) -> bool:
        return self.predicted < FEWEST_TO_TELL

    @property
    def found(self) -> str:
        return in_tenths(self.correct / self.examples)

    @property
    def right(self) -> str:
        return in_tenths(self.correct / self.predicted)

    @property
    def opposite(self) -> str:
        return bayes.several.opposite(self.label)


def in_tenths(share: float) -> str:
    """A share to the nearest tenth, such as "8 in 10". Rounding never makes it all, or none."""
    tenths = round(10 * share)
    if tenths == 0:
        return "hardly any" if share else "none"
    if tenths == 10:
        return "all" if share == 1 else "nearly all"
    return f"{tenths} in 10"


def label_results(model: bayes.Model, report: Report) -> list[LabelResult]:
    """Every label, the weakest first, and then those with too few examples to tell."""
    results = [
        LabelResult(
            row["label"],
            row["examples"],
            row["predicted"],
            row["correct"],
            row["f1"],
            is_known=row["label"] in model.labels,
        )
        for row in report["labels"]
    ]
    return sorted(results, key=lambda each: (each.is_too_few, each.f1))


def overall(report: Report) -> dict[str, str]:
    """Of all the labels together: how many are `found`, and how many that are given are `right`, if any."""
    shown = {}
    if any(row["examples"] for row in report["labels"]):
        shown["found"] = in_tenths(report["micro_recall"])
    if any(row["predicted"] for row in report["labels"]):
        shown["right"] = in_tenths(report["micro_precision"])
    return shown
