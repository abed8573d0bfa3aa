"""Tags and filters that every template has."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html

from classifier.models import Team
from classifier.web import tabs

COLOURS = 10

register = template.Library()


@register.inclusion_tag("parts/tabs.html", takes_context=True)
def team_tabs(context: Any, team: Team) -> dict[str, Any]:
    urls = {section: url for place in tabs.TEAM for section, url in tabs.addresses(place, team.slug).items()}
    return {"of": "team", "tabs": tabs.rows(tabs.TEAM, urls, context["can"], context["request"])}


@register.filter
def colour(index: int | None) -> str:
    """The class that sets `--label` to a label's colour."""
    return f"c{index % COLOURS}" if isinstance(index, int) else ""


@register.simple_tag
def chip(label: str | None, index: int | None = None) -> str:
    """A label's name with its colour."""
    if label is None:
        return format_html('<span class="muted">{}</span>', "no label")
    return format_html('<span class="chip {}"><bdi>{}</bdi></span>', colour(index), label)


@register.simple_tag
def moment(when: datetime) -> str:
    """A time with its zone named. In a browser, site.js turns it into the reader's own."""
    shown = date_format(timezone.localtime(when), "DATETIME_FORMAT")
    return format_html('<time datetime="{}" data-local>{}</time>', when.isoformat(timespec="seconds"), shown)


@register.filter
def percent(share: float | None, places: int = 1) -> str:
    """Rounding never turns a doubt into a certainty, nor a chance into none."""
    if not isinstance(share, int | float):
        return "–"
    step = 10.0**-places
    if 0 < share * 100 < step / 2:
        return f"<{step:.{places}f}%"
    if 0 < 100 - share * 100 <= step / 2:
        return f">{100 - step:.{places}f}%"
    return f"{share:.{places}%}"


@register.filter
def told_apart(teams: Iterable[Team]) -> list[tuple[Team, str]]:
    """Each team with its name, and with its slug too if another of them has that name."""
    teams = list(teams)
    uses = Counter(team.name.casefold() for team in teams)
    return [(team, team.full_name if uses[team.name.casefold()] > 1 else team.name) for team in teams]
