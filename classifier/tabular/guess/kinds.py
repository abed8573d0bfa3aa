"""Guesses from a sample's values: each column's kind, the label column and the decimal mark."""

import re
from collections.abc import Sequence
from itertools import filterfalse, islice, pairwise

from classifier import dates
from classifier.columns import Kind
from classifier.tabular.guess import date_order
from classifier.tabular.layout import Mark
from classifier.tabular.limits import MAX_NAME
from classifier.tabular.names import LABEL_NAMES, OUTCOME_NAMES, TEXT_NAMES, key, quote
from classifier.tabular.numbers import is_missing, is_number, reading
from classifier.tabular.source import Native, Source

Values = Sequence[str]  # one column's cells, without the blanks

CODE = re.compile(r"0\d+|\+\d{9,}")
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|idx|row|#|no\.?|nr\.?|key|unnamed: \d+"
    r"|__index_level_\d__)|.*[a-z](Id|ID)"
)
SERIAL_NAME = re.compile(r"(?i:.*[\W_])?(?i:number|no\.?|nr\.?|ref|reference|phone|#)")
COUNTER_NAME = re.compile(
    r"(?i:doc(ument)?|example|sample|case|instance|item|record|obs|s\.? ?no\.?|[a-z]id|docid)"
)
DATE_NAME = re.compile(
    r"(?i:(.*[\W_])?(date|datum|timestamp|created|opened|received|sent|submitted|updated|modified|closed)"
    r"([\W_](at|on|utc))?)"
)
CODE_LIST = re.compile(r"\d\d?(,\d\d?)*")
UNSPACED = re.compile("[\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def kind_of(name: str, values: Values, alone: bool = False) -> tuple[Kind, str | None]:
    """The kind, and the reason where it might surprise. `alone` says that there is no other feature."""
    if not values:
        return ("text", None) if key(name) in TEXT_NAMES else ("ignore", "its first rows are empty")
    present = [value for value in values if not is_missing(value)] or values
    if DATE_NAME.fullmatch(name) and all(_is_packed_date(value) for value in present):
        return "date", f"{quote(present[0])} reads as {dates.spelled_out(present[0], 'unstated')}"
    if _is_identifier(name, present):
        return "ignore", "it looks like an identifier"
    if are_dates(present):
        kind = date_order.shown_kind(present)
        if kind is None:
            return "ignore", f"{date_order.question(present)}. To use its dates, say which comes first"
        return kind, None
    if several := _list_of_codes(present):
        return "text", f"{quote(several)} is a list of choices, not a number: each counts as a word"
    odd = [value for value in present if not is_number(value)]
    if len(odd) < len(present) / 2:
        if code := next(filter(CODE.fullmatch, present), None):
            return "category", f"{quote(code)} looks like a code, not a number"
        few = len(odd) <= len(present) / 4 and len(set(odd)) <= len(set(present)) / 4
        if len(odd) <= len(present) / 20 or (few and (len(odd) == 1 or len(set(present)) > 10)):
            return "number", None
        return "category", f"{quote(odd[0])} is not a number"
    unrepeated = alone and len(set(present)) == len(present) > 1 and all(map(str.isalpha, present))
    return ("text" if key(name) in TEXT_NAMES or unrepeated or _is_text(present) else "category"), None


def are_dates(values: Values) -> bool:
    """Whether all but a stray few of the values are spelled as dates."""
    allowed = len(values) // 20
    others = filterfalse(dates.is_date, values)
    return bool(values) and len(list(islice(others, allowed + 1))) <= allowed


def _is_packed_date(value: str) -> bool:
    """As a spreadsheet's count of days is, or a Unix time, or 20240314."""
    return is_number(value) and dates.read(value, "unstated") is not None


def _list_of_codes(values: Values) -> str | None:
    """A cell such as 1,2,3, if the column holds only a survey's numbered choices."""
    if not all(map(CODE_LIST.fullmatch, values)):
        return None
    return next((value for value in values if value.count(",") > 1), None)


def could_be_choices(values: Values) -> str | None:
    """A cell such as 1,3, if the column could as well hold numbered choices, which come in rising order."""
    if not all(map(CODE_LIST.fullmatch, values)) or _list_of_codes(values):
        return None
    pairs = {value: value.partition(",") for value in values if "," in value}
    rising = all(0 < int(one) < int(other) and other[0] != "0" for one, _, other in pairs.values())
    halves_and_quarters = {other for _, _, other in pairs.values()} <= {"5", "25", "75"}
    return next(iter(pairs)) if rising and not halves_and_quarters else None


def _words(values: Values) -> float:
    some = [value[:200] for value in values[:300]]
    return sum(len(value.split()) + len(UNSPACED.findall(value)) / 2 for value in some) / len(some)


def _is_text(values: Values) -> bool:
    words, variety = _words(values), len(set(values)) / len(values)
    return words >= 5 or (words >= 3 and variety > 0.1) or (words >= 1.5 and variety > 0.7)


def _is_identifier(name: str, values: Values) -> bool:
    variety = len(set(values)) / len(values)
    if ID_NAME.fullmatch(name) and variety > 0.5 and _words(values) < 2:
        return not any("." in value.removesuffix(".0") and is_number(value) for value in values)
    if variety < 0.95 or key(name) in TEXT_NAMES:
        return False
    if all(value.removeprefix("+").isdecimal() and len(value) < 100 for value in values):
        counting = all(int(after) - int(before) == 1 for before, after in pairwise(values))
        unnamed = name == "column 1" and int(values[0]) <= 1 and len(values) > 2
        long = len(values) >= 10 and min(map(len, values)) >= 10
        coded = len(values) >= 20 and any(map(CODE.fullmatch, values))
        return (
            (counting and (len(values) >= 10 or unnamed or bool(COUNTER_NAME.fullmatch(name))))
            or long
            or coded
            or bool(SERIAL_NAME.fullmatch(name))
        )
    tokens = all(re.fullmatch(r"(?=.*[\d@/])[!-~]+", value[:300]) for value in values)
    return tokens and len(values) >= 5 and not any(is_number(v) or dates.is_date(v) for v in values)


def named_label(names: Sequence[str], among: Sequence[int]) -> int | None:
    keys = {key(names[index]): index for index in among}
    return next((keys[name] for name in LABEL_NAMES if name in keys), None)


def likeliest_label(names: Sequence[str], columns: Sequence[Values], among: Sequence[int]) -> int | None:
    """The column that looks most like a label, if any could be one."""
    return next(iter(possible_labels(names, columns, among)), None)


def possible_labels(names: Sequence[str], columns: Sequence[Values], among: Sequence[int]) -> list[int]:
    """The columns that could hold labels, the likeliest first: by name, repeats and then place."""

    def rank(index: int) -> tuple[bool, bool, bool, bool, bool, int]:
        values = columns[index]
        named = key(names[index]) in OUTCOME_NAMES
        repeats = len(set(values)) < len(values)
        words = not all(map(is_number, set(values)))
        last = index == len(names) - 1 and (words or len(set(values)) <= 2)
        return named, repeats, last, words, index == 0, index

    possible = [index for index in among if _could_label(names[index], columns[index])]
    return sorted(possible, key=rank, reverse=True)


def _could_label(name: str, values: Values) -> bool:
    if not values or max(map(len, values)) > MAX_NAME or key(name) in TEXT_NAMES:
        return False
    distinct = set(values)
    repeats = len(distinct) <= len(values) * 0.7
    kind, _ = kind_of(name, values)
    if kind == "number":
        whole = all(re.fullmatch(r"[-+]?\d{1,3}(\.0)?", value) for value in distinct)
        return whole and (len(distinct) <= 2 or (repeats and len(distinct) <= 20))
    if kind == "text":
        return repeats or (len(values) < 10 and _words(values) <= 2)
    return kind == "category" and (repeats or len(values) < 20)


def decimal_mark(columns: Sequence[Values], source: Source) -> tuple[Mark | None, str | None]:
    """The mark that the number columns show, and a note if it was assumed or cannot be told."""
    written = dict.fromkeys(value for values in columns for value in values if not isinstance(value, Native))
    shown: set[Mark] = set()
    doubtful = []
    for value in written:
        if "." in value or "," in value:
            point, comma = reading(value, "."), reading(value, ",")
            if point and comma:
                doubtful.append(value)
            elif point or comma:
                shown.add("." if point else ",")
    if len(shown) == 1:
        return shown.pop(), None
    grouped = next((value for value in doubtful if "," in value), None)
    if shown or source.separator == ";" or (grouped and source.separator != ","):
        note = (
            f"The file does not show how to read {quote(doubtful[0])}. Choose the decimal mark."
            if doubtful
            else None
        )
        return None, note
    if grouped or (doubtful and source.separator in ("\t", "|")):
        value = grouped or doubtful[0]
        read = f"{quote(value)} is read as {reading(value, '.')}"
        return ".", f"{read}, with a point as the decimal mark. Change the mark if that is wrong."
    return ".", None
