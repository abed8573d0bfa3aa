"""Dates in the spellings that people and programs use. A cell is never respelled: it is read when needed."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal

# How to read 03/04/2024. With "unstated", such a date is not read at all.
Order = Literal["unstated", "day first", "month first"]

_LONGEST = 60
_LAST_SHORT_YEAR = 68  # as in POSIX, 68 is 2068 and 69 is 1969

# In English, German, French, Spanish, Italian, Dutch and Portuguese. A month may be cut to three letters.
_MONTH_NAMES = (
    "january januar janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]\.?m\.?)?"
_ZONE = r"(?: ?[a-z]{1,5})??(?: ?(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?(?: \([a-z ]+\))?"
_TIME = rf"(?:(?:,? (?:at )?|t|:){_CLOCK}{_ZONE})?"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling, re.IGNORECASE)
    for spelling in (
        rf"(?P<year>\d{{4}})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?{_TIME}",
        rf"(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark){_YEAR}{_TIME}",
        rf"{_DAY}\.?(?:[-/ ]| de | of )?{_MONTH},?(?:[-/ ]| de )?{_YEAR}{_TIME}",
        rf"{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}{_TIME}",
        rf"{_MONTH} {_DAY} {_CLOCK}{_ZONE} (?P<year>\d{{4}})",
    )
]
_PACKED = re.compile(r"((?:19|20)\d\d)-?(\d\d)(\d\d)?")  # 20240301, or the month 2024-03
_SERIAL = re.compile(r"[3-5]\d{4}(?:\.\d+)?")  # a spreadsheet's count of days, from 1982 to 2064
_DAY_ZERO = datetime(1899, 12, 30)
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?")


def read(cell: str, order: Order) -> datetime | None:
    """The moment that a cell of a date column names, in UTC if it gives its zone. None if it names none.

    >>> str(read("10/Mar/24 9:10 PM", "unstated")), str(read("03/04/2024", "day first"))
    ('2024-03-10 21:10:00', '2024-04-03 00:00:00')
    """
    parts = _parts(cell)
    if parts is None:
        return _from_digits(cell.strip())
    readings = _readings(parts)
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if order == "unstated" and parts.get("mark") == ".":
        order = "day first"  # nobody writes the month first with points
    return readings.get(order)


def is_date(cell: str) -> bool:
    """Whether the cell is spelled as a date, in either order. Bare digits do not count."""
    parts = _parts(cell)
    return parts is not None and bool(_readings(parts))


def orders_shown(cells: Iterable[str]) -> set[Order]:
    """The orders that some cell proves, as 31/12/2024 proves that the day comes first."""
    shown: set[Order] = set()
    for parts in filter(None, map(_parts, cells)):
        readings = _readings(parts)
        if len(readings) == 1:
            shown.update(readings)
    return shown - {"unstated"}


def first_ambiguous(cells: Iterable[str]) -> str | None:
    """The first cell that cannot be read until someone says whether the day or the month comes first."""
    return next((cell for cell in cells if is_date(cell) and read(cell, "unstated") is None), None)


def spelled_out(cell: str, order: Order) -> str:
    """A date as nobody can misread it: 3 April 2024."""
    moment = read(cell, order)
    return f"{moment.day} {moment:%B %Y}" if moment else cell


def _parts(cell: str) -> dict[str, str] | None:
    if len(cell) > _LONGEST:
        return None
    tidied = " ".join(cell.split())
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(tidied):
            return found.groupdict("")
    return None


def _readings(parts: dict[str, str]) -> dict[Order, datetime]:
    """Each order in which the parts make a real date."""
    days_and_months: dict[Order, tuple[str, str]]
    if "one" in parts:
        days_and_months = {
            "day first": (parts["one"], parts["other"]),
            "month first": (parts["other"], parts["one"]),
        }
    else:
        days_and_months = {"unstated": (parts["day"], parts["month"])}
    moments = {order: _moment(day, month, parts) for order, (day, month) in days_and_months.items()}
    return {order: moment for order, moment in moments.items() if moment}


def _moment(day: str, month: str, parts: dict[str, str]) -> datetime | None:
    try:
        number = int(month) if month.isdecimal() else _MONTHS[month.lower()]
        return datetime(_year(parts["year"]), number, int(day)) + _time_of_day(parts)
    except (KeyError, ValueError, OverflowError):
        return None


def _year(written: str) -> int:
    year = int(written)
    if len(written) == len("2024"):
        return year
    return 2000 + year if year <= _LAST_SHORT_YEAR else 1900 + year


def _time_of_day(parts: dict[str, str]) -> timedelta:
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour %= 12
    if parts["half"].lower().startswith("p"):
        hour += 12
    clock = timedelta(hours=hour, minutes=int(parts["minute"] or 0), seconds=int(parts["second"] or 0))
    offset = timedelta(hours=int(parts["hours"] or 0), minutes=int(parts["minutes"] or 0))
    return clock + offset if parts["sign"] == "-" else clock - offset


def _from_digits(cell: str) -> datetime | None:
    if found := _UNIX_TIME.fullmatch(cell):
        return datetime.fromtimestamp(int(found[1]), UTC).replace(tzinfo=None)
    if _SERIAL.fullmatch(cell):
        return _DAY_ZERO + timedelta(days=float(cell))
    if found := _PACKED.fullmatch(cell):
        year, month, day = found.groups("1")
        return read(f"{year}-{month}-{day}", "unstated")
    return None
