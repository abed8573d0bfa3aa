"""Where things go in a report's charts. Every coordinate is a percentage, so text keeps its size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from classifier.bayes.shares import Group, Share
from classifier.services.reports import sentences
from classifier.services.reports.results import Heading

_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25)
_MOST_STEPS = 4
_LONGEST_DAYS = {"day": 1, "week": 7, "month": 31}


class Tick(NamedTuple):
    at: str
    title: str


class Figure(NamedTuple):
    """One label's share of one group, and the address of its working."""

    heading: Heading
    group: Group
    share: Share
    url: str

    @property
    def is_shown(self) -> bool:
        return not self.group.is_too_small

    @property
    def text(self) -> str:
        return sentences.percent(self.share.share)

    @property
    def interval(self) -> str:
        return sentences.interval(self.share)

    @property
    def low(self) -> float:
        return self.share.share if self.share.low is None else self.share.low

    @property
    def high(self) -> float:
        return self.share.share if self.share.high is None else self.share.high


@dataclass(frozen=True)
class Scale:
    """An axis from 0 to a round share."""

    step: float
    steps: int

    @classmethod
    def fitting(cls, figures: Iterable[Figure]) -> "Scale":
        highest = min(max((each.high for each in figures), default=1.0), 1.0)
        scales = (cls(step, steps) for step in _STEPS for steps in range(1, _MOST_STEPS + 1))
        return next(scale for scale in scales if scale.step * scale.steps >= highest - 1e-9)

    def along(self, share: float) -> float:
        """How far along the axis a share is, from 0 to 100."""
        return min(100 * share / (self.step * self.steps), 100)

    def ticks(self, *, upwards: bool = False) -> list[Tick]:
        shares = [self.step * place for place in range(self.steps + 1)]
        return [
            Tick(_number(100 - self.along(each) if upwards else self.along(each)), f"{each * 100:.3g}%")
            for each in shares
        ]


class Bar(NamedTuple):
    figure: Figure
    end: str
    low: str
    high: str


def bar(figure: Figure, scale: Scale) -> Bar:
    """Lay out a bar with its range."""
    return Bar(
        figure, *(_number(scale.along(each)) for each in (figure.share.share, figure.low, figure.high))
    )


class Point(NamedTuple):
    figure: Figure
    x: str
    y: str
    low: str
    high: str


class Line(NamedTuple):
    """`runs` has the points of each unbroken stretch, and `bands` the outline of its range."""

    points: list[Point]
    runs: list[str]
    bands: list[str]
    ticks: list[Tick]
    first: str
    last: str


def line(figures: Sequence[Figure], period: str) -> Line:
    """Lay out a share over time. The line breaks where a period has no texts, or too few."""
    shown = [each for each in figures if each.is_shown]
    scale = Scale.fitting(shown)
    days = [each.heading.start.toordinal() for each in shown if each.heading.start]
    span = days[-1] - days[0]
    points = [
        Point(
            figure,
            _number(100 * (day - days[0]) / span if span else 50),
            *(_number(100 - scale.along(each)) for each in (figure.share.share, figure.low, figure.high)),
        )
        for figure, day in zip(shown, days, strict=True)
    ]
    run_numbers = [0]
    for earlier, later in pairwise(days):
        is_unbroken = later - earlier <= _LONGEST_DAYS[period]
        run_numbers.append(run_numbers[-1] if is_unbroken else run_numbers[-1] + 1)
    numbered = zip(run_numbers, points, strict=True)
    runs = [[point for _, point in run] for _, run in groupby(numbered, lambda pair: pair[0])]
    return Line(
        points,
        [" ".join(f"{point.x},{point.y}" for point in run) for run in runs],
        [_outline(run) for run in runs],
        scale.ticks(upwards=True),
        *(each.heading.title.removeprefix("Week of ") for each in (shown[0], shown[-1])),
    )


def _outline(run: list[Point]) -> str:
    upper = [f"{point.x},{point.high}" for point in run]
    return " ".join([*upper, *(f"{point.x},{point.low}" for point in reversed(run))])


def _number(value: float) -> str:
    return f"{value:.2f}"
