"""The labels on offer for one example, and their number keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from classifier.models import Label
from classifier.web.calculations.summary import Summary

KEYS = 9

# Today's name for each label of the version that made a summary.
Names = Mapping[str, str]
UNCHANGED: Names = {}


@dataclass(frozen=True)
class Choice:
    label: Label
    key: int | None
    probability: float | None


def offer(labels: Sequence[Label], summary: Summary | None, today: Names = UNCHANGED) -> list[Choice]:
    """Up to nine labels keep their keys from one example to the next. Of more, the likeliest get them."""
    chances: dict[str, float] = {}
    for each in summary.labels if summary else ():
        name = today.get(each.name, each.name)
        chances[name] = chances.get(name, 0.0) + each.probability
    if len(labels) > KEYS:
        keyed = sorted(labels, key=lambda label: -chances.get(label.name, -1))[:KEYS]
        labels = [*keyed, *sorted(set(labels) - set(keyed), key=lambda label: label.name.casefold())]
    return [
        Choice(label, place, chances.get(label.name)) if place <= KEYS else Choice(label, None, None)
        for place, label in enumerate(labels, 1)
    ]


def suggested(labels: Sequence[Label], summary: Summary | None, today: Names = UNCHANGED) -> Label | None:
    """The label that the model suggests, through any rename or merge since it was trained."""
    if summary is None or summary.verdict.status not in ("ok", "unsure"):
        return None
    winner = summary.verdict.winner.name
    return next((label for label in labels if label.name == today.get(winner, winner)), None)
