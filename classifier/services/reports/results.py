"""A finished report, as plain values that can be stored, drawn or written to a file."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import TypeAdapter

from classifier.bayes.shares import Difference, Group, Share
from classifier.services.reports.choices import Period
from classifier.services.reports.sources.base import Split

# Texts that have a value, that have none, whose values are too many to show, and that have been deleted.
Kind = Literal["value", "blank", "others", "past"]
EVERYTHING = "all"


@dataclass(frozen=True)
class Heading:
    """What a group of texts has in common. `key` is for programs, and `title` for people."""

    kind: Kind
    key: str
    title: str
    start: date | None = None


@dataclass(frozen=True)
class Part:
    """One group of a breakdown."""

    heading: Heading
    group: Group


@dataclass(frozen=True)
class Breakdown:
    """The shares by one split. A difference's groups are places among the `parts`."""

    split: Split
    period: Period | None
    parts: tuple[Part, ...]
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class ReportLabel:
    name: str
    pk: int
    colour: int


@dataclass(frozen=True)
class Report:
    """`whole` is None if no text has an answer. `labels` are the largest first.

    - unanswered: texts that neither a person nor a model has labelled, which no share includes
    - unfamiliar: those of the texts that only a model read, and found unlike its examples
    - past: those that have been deleted, and are counted from their sums
    - undated: texts that `since` or `until` left out, because they have no date
    """

    question: str
    several: bool
    noun: str
    counted: datetime
    labels: tuple[ReportLabel, ...] = ()
    whole: Group | None = None
    breakdowns: tuple[Breakdown, ...] = ()
    unanswered: int = 0
    unfamiliar: int = 0
    past: int = 0
    undated: int = 0
    held_out: int = 0
    probabilities: str = "counted"

    @cached_property
    def _places(self) -> dict[str, int]:
        return {share.label: place for place, share in enumerate(self.whole.shares if self.whole else ())}

    def share(self, group: Group, label: ReportLabel) -> Share:
        """Find a label's share of one of the report's groups."""
        return group.shares[self._places[label.name]]

    def as_json(self) -> dict[str, Any]:
        """What the command and the API give. With no split, `shares` are those of all the texts."""
        overall = self._rows(None, EVERYTHING, self.whole) if self.whole else []
        by_group = [
            row
            for breakdown in self.breakdowns
            for part in breakdown.parts
            for row in self._rows(breakdown.split.name, part.heading.key, part.group)
        ]
        return {
            "question": self.question,
            "shares": by_group if self.breakdowns else overall,
            "overall": overall,
            "texts": round(self.whole.texts) if self.whole else 0,
            "labelled": round(self.whole.labelled) if self.whole else 0,
            "checks": round(self.whole.checks) if self.whole else 0,
            "unanswered": self.unanswered,
            "unfamiliar": self.unfamiliar,
        }

    def _rows(self, by: str | None, name: str, group: Group) -> list[dict[str, Any]]:
        return [
            {
                "by": by,
                "group": name,
                "label": share.label,
                "share": share.share,
                "low": share.low,
                "high": share.high,
                "texts": round(group.texts),
                "counted": share.counted,
                "too_small": group.is_too_small,
            }
            for share in (self.share(group, label) for label in self.labels)
        ]


REPORT = TypeAdapter(Report)
