"""Matching, tidying and quoting the names of columns, sheets and labels."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from classifier.errors import Refusal
from classifier.tabular.limits import MAX_NAME

# Likeliest first.
LABEL_NAMES = (
    *("label", "labels", "class", "target", "intent", "sentiment", "category", "species", "outcome"),
    *("classification", "polarity", "topic", "tag", "spam", "klasse", "kategorie", "classe", "catégorie"),
    *("étiquette", "etiqueta", "categoría", "clase", "标签"),
)
# Of a column that may list several labels, or of what tick columns' names start with.
LIST_NAMES = frozenset(
    {"label", "labels", "theme", "themes", "topic", "topics", "tag", "tags", "code", "codes", "categories"}
    | {"cats", "intent", "intents", "issues", "classes", "aspects", "emotions", "genres", "themen", "thèmes"}
    | {"temas", "kategorien", "catégories", "etiquetas", "étiquettes"}
)
# Likely labels too, but only where the values agree.
OUTCOME_NAMES = frozenset(
    {"survived", "churn", "churned", "exited", "attrition", "diagnosis", "fraud", "is_fraud", "is_spam"}
    | {"approved", "converted", "default", "categories", "queue"}
)
TEXT_NAMES = frozenset(
    {"text", "message", "body", "review", "comment", "comments", "content", "sentence", "phrase", "tweet"}
    | {"description", "subject", "title", "question", "utterance", "feedback", "summary", "note", "notes"}
    | {"texte", "texto", "nachricht"}
)
USUAL_NAMES = TEXT_NAMES | {*LABEL_NAMES, "id", "name", "date", "type", "email"}

_KEPT_END = 50

UNSEEN = re.compile("[\0\u200b\ufeff]")
SURROGATE = re.compile("[\ud800-\udfff]")


def tidy(name: str) -> str:
    return " ".join(UNSEEN.sub("", SURROGATE.sub("\ufffd", name)).split())


def shortened(name: str) -> str:
    """A column's name within the limit. The end is kept, as that is where a survey's questions differ."""
    if len(name) <= MAX_NAME:
        return name
    return f"{name[: MAX_NAME - _KEPT_END - 1]}…{name[-_KEPT_END:]}"


def key(name: str) -> str:
    return unicodedata.normalize("NFC", tidy(name)).casefold()


def quote(value: str) -> str:
    """A user's value, short enough for a message."""
    shown = tidy(value[:200])
    return f"“{shown[:60]}…”" if len(shown) > 60 else f"“{shown}”"


def listed(values: Sequence[str], most: int = 50) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quote, values[:most])) + more


def position(name: str, names: Sequence[str]) -> int | None:
    if name in names:
        return names.index(name)
    wanted = {key(name), key(shortened(tidy(name)))}
    return next((index for index, each in enumerate(names) if key(each) in wanted), None)


def find(name: str, names: Sequence[str], what: str = "column") -> int:
    index = position(name, names)
    if index is None:
        raise Refusal(f"There is no {what} {quote(name)}. The {what}s are {listed(names)}.")
    return index


def unique(written: Sequence[str]) -> list[str]:
    """Names that are not empty, repeated or too long. One that was fine is never given to another column."""
    reserved = {key(name) for name in written}
    used: set[str] = set()
    names = []
    for number, each in enumerate(map(shortened, map(tidy, written)), 1):
        name = stem = each or f"column {number}"
        copy = 1
        while key(name) in used or (name != each and key(name) in reserved):
            copy += 1
            name = f"{stem[: MAX_NAME - 6]} {copy}"
        used.add(key(name))
        names.append(name)
    return names


def lookalikes(labels: Iterable[str]) -> list[list[str]]:
    """The groups of labels that differ only in case or spacing."""
    groups = defaultdict(list)
    for label in dict.fromkeys(labels):
        groups[key(label).replace(" ", "")].append(label)
    return [group for group in groups.values() if len(group) > 1]


def lookalike_note(group: Sequence[str]) -> str:
    spellings = ", ".join(f"“{label[:60]}”" for label in sorted(group)[:5])
    return f"These labels differ only in case or spacing: {spellings}."
