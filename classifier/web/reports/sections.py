"""A report's charts and tables, ready for their templates."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from classifier.services.reports import sentences
from classifier.services.reports.results import EVERYTHING, Breakdown, Heading, Part, Report, ReportLabel
from classifier.web.reports import charts
from classifier.web.reports.charts import Bar, Figure, Line, Scale, Tick
from classifier.web.reports.links import Links

MOST_LABELS = 6
MOST_BARS = 8
MOST_POINTS = 60
_ALL = Heading("value", EVERYTHING, "All")


class Panel(NamedTuple):
    """One label's chart: a `line` over time, or `bars` on an axis with these `ticks`."""

    label: ReportLabel
    line: Line | None
    bars: list[Bar]
    ticks: list[Tick]


@dataclass(frozen=True)
class Section:
    """One breakdown. `rows` is its table: each group with a figure for each of the `labels`."""

    breakdown: Breakdown
    labels: list[ReportLabel]
    rows: list[tuple[Part, list[Figure]]]
    panels: list[Panel]
    too_small: int
    not_drawn: int
    apart: list[Part]  # the groups that have no place in time


def context(report: Report, links: Links | None, chosen: ReportLabel | None = None) -> dict[str, Any]:
    """Everything that reports/body.html shows. With no `links`, its figures lead nowhere."""
    return {
        "report": report,
        "findings": sentences.findings(report),
        "basis": sentences.basis(report),
        "remarks": sentences.remarks(report),
        "figures_url": links and links.figures,
        **overall(report, links),
        "sections": [_section(report, each, links, chosen) for each in report.breakdowns],
    }


def overall(report: Report, links: Links | None) -> dict[str, Any]:
    """The bars of all the texts. A few that people labelled are simply counted, so their shares are shown."""
    if report.whole is None:
        return {}
    url = links.figures if links else ""
    figures = [_figure(report, Part(_ALL, report.whole), label, url) for label in report.labels]
    scale = Scale.fitting(figures)
    return {
        "bars": list(zip(report.labels, (charts.bar(each, scale) for each in figures), strict=True)),
        "ticks": scale.ticks(),
        "can_tell": report.whole.basis == "people" or not report.whole.is_too_small,
    }


def _figure(report: Report, part: Part, label: ReportLabel, url: str) -> Figure:
    return Figure(
        part.heading, part.group, report.share(part.group, label), url and f"{url}&label={label.pk}"
    )


def _section(
    report: Report, breakdown: Breakdown, links: Links | None, chosen: ReportLabel | None
) -> Section:
    labels = [chosen] if chosen else _telling_labels(report, breakdown)
    rows = []
    for part in breakdown.parts:
        url = links.group(breakdown.split, part.heading) if links else ""
        rows.append((part, [_figure(report, part, label, url) for label in labels]))
    period = breakdown.period
    apart = [part for part in breakdown.parts if period and not part.heading.start]
    placed = [(part, figures) for part, figures in rows if part not in apart]
    drawable = [figures for part, figures in placed if not part.group.is_too_small]
    drawn = drawable[-MOST_POINTS:] if period else drawable[:MOST_BARS]
    panels = [
        _panel(label, figures, period)
        for label, figures in zip(labels, zip(*drawn, strict=True), strict=False)
    ]
    return Section(
        breakdown, labels, rows, panels, len(placed) - len(drawable), len(drawable) - len(drawn), apart
    )


def _telling_labels(report: Report, breakdown: Breakdown) -> list[ReportLabel]:
    """Those that the findings name, and then the largest."""
    named = {each.label for each in breakdown.differences[: sentences.DIFFERENCES_NAMED]}
    kept = sorted(report.labels, key=lambda label: label.name not in named)[:MOST_LABELS]
    return [label for label in report.labels if label in kept]


def _panel(label: ReportLabel, figures: tuple[Figure, ...], period: str | None) -> Panel:
    if period and len(figures) > 1:
        return Panel(label, charts.line(figures, period), [], [])
    scale = Scale.fitting(figures)
    return Panel(label, None, [charts.bar(each, scale) for each in figures], scale.ticks())
