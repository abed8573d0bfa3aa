"""Whether a column of dates has the day or the month first. Where its cells do not show that, we ask."""

from collections.abc import Sequence

from classifier import dates
from classifier.columns import TRAITS, Kind, date_kind
from classifier.errors import Refusal
from classifier.tabular.names import quote


def shown_kind(values: Sequence[str]) -> Kind | None:
    """The kind of date that reads all these values, or None if only the user can say."""
    if dates.first_ambiguous(values) is None:
        return date_kind("unstated")
    shown = dates.orders_shown(values)
    return date_kind(shown.pop()) if len(shown) == 1 else None


def question(values: Sequence[str]) -> str:
    """The doubt about the first value that has two readings."""
    cell = dates.first_ambiguous(values) or ""
    day_first = dates.spelled_out(cell, "day first")
    month_first = dates.spelled_out(cell, "month first")
    return f"{quote(cell)} could be {day_first} or {month_first}"


def settled_kind(name: str, values: Sequence[str], chosen: Kind) -> Kind:
    """The kind that the user chose. A plain date takes the order that the values show, or is refused."""
    if TRAITS[chosen].date_order != "unstated":
        return chosen
    kind = shown_kind(values)
    if kind is None:
        raise Refusal(
            f"In {quote(name)}, {question(values)}. "
            "Choose a date with the day first or one with the month first (date_day_first, date_month_first)."
        )
    return kind


def doubt(name: str, values: Sequence[str], kind: Kind) -> str | None:
    """A warning, if the values are not the dates that the column's kind expects."""
    order = TRAITS[kind].date_order
    if order is None:
        return None
    if order != "unstated" and (others := dates.orders_shown(values) - {order}):
        return (
            f"{quote(name)} is read with the {order}, but has dates with the {others.pop()}. "
            "Dates such as 03/04/2024 in it may be misread."
        )
    unread = next((value for value in values if dates.read(value, order) is None), None)
    if unread is None:
        return None
    cause = question([unread]) if dates.is_date(unread) else f"{quote(unread)} is not a date"
    return f"In {quote(name)}, {cause}. Such cells are kept as written, and count as undated."
