"""How much arrives under each label, and how often people agree with the model."""

from collections import Counter
from datetime import date
from typing import Any

from django.utils.dateformat import format as format_date
from django.utils.safestring import mark_safe

from classifier.services.inbox.health import WEEK, Health

HEIGHT = 24
LEAST_HEIGHT = 2
BAR_SPACING = 8
BAR = '<rect x="{}" y="{}" width="6" height="{}"><title>{}: {}</title></rect>'


def volume_rows(health: Health) -> list[dict[str, Any]]:
    """A row for each label, busiest first, with a bar for each day on one scale."""
    daily = health.daily()
    tallest = max((max(counts.values()) for counts in daily.values()), default=1)
    day_names = {day: format_date(day, "j M") for day in health.days}
    busiest_first = sorted(daily.items(), key=lambda item: -item[1].total())
    return [
        {
            "label": label and label.name,
            "colour": label and label.colour,
            "total": counts.total(),
            "this_week": sum(counts[day] for day in health.days[-WEEK.days :]),
            "bars": _bars(day_names, counts, tallest),
        }
        for label, counts in busiest_first
    ]


def agreement_counts(health: Health) -> dict[str, Any]:
    """Of all the reviewed messages for which the model named a label, and of those that it was sure of."""
    ever = health.ever
    return {
        "share": ever.agreed.value,
        "agreed": ever.agreed.part,
        "reviewed": ever.agreed.whole,
        "sure": ever.agreed_when_sure.whole,
        "sure_and_agreed": ever.agreed_when_sure.part,
    }


def bar_height(count: int, tallest: int) -> int:
    """In proportion to the tallest bar, but never too low to see."""
    return max(LEAST_HEIGHT, round(HEIGHT * count / tallest))


def _bars(day_names: dict[date, str], counts: Counter[date], tallest: int) -> str:
    """Drawn here, since a template is slow over the thousands of bars of many labels."""
    bars = []
    for index, (day, name) in enumerate(day_names.items()):
        if count := counts[day]:
            height = bar_height(count, tallest)
            bars.append(BAR.format(index * BAR_SPACING, HEIGHT - height, height, name, count))
    return mark_safe("".join(bars))  # only numbers and dates
