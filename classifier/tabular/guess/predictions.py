"""The columns that classifying a file adds, and finding them in a file that comes back."""

import re
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

from classifier.columns import Column, Kind
from classifier.tabular.names import key, tidy, unique

PREDICTED = Column("predicted_label", "category")
ADDED = (
    PREDICTED,
    Column("probability", "number"),
    Column("status", "category"),
    Column("reasons", "text"),
    Column("problem", "text"),
)

# Where the columns are named after questions: `Themes (predicted)`, `Themes (status)` and `Themes: Price`.
_PREDICTED, _FILLED_IN, _ANSWERED_BY = "predicted", "filled in", "answered by"
_DETAILS: dict[str, Kind] = {"confidence": "number", "status": "category", "reasons": "text"}
_ANSWER_HEADING = re.compile(rf"(.+) \((?:{_PREDICTED}|{_FILLED_IN})\)")
_PROBLEMS = "Problems in the row"
_PROBLEMS_HEADING = re.compile(rf"{key(_PROBLEMS)}( \d+)?")
_LONGEST_STEM = 80  # so that shortening a label's heading leaves the question's name whole


class Answered(NamedTuple):
    """A question that a file comes back with, and the labels that get a column of 1 and 0."""

    name: str
    several: bool
    ticked: Sequence[str] = ()


def for_one_label(taken: Sequence[str]) -> list[Column]:
    """The columns for one model's label. A name that the file has already taken gains a number: status_2."""
    keys = set(map(key, taken))

    def unused(name: str) -> str:
        numbered = (f"{name}_{number}" for number in count(2))
        return next(each for each in chain([name], numbered) if each not in keys)

    return [Column(unused(column.name), column.kind) for column in ADDED]


def for_questions(questions: Sequence[Answered], taken: Sequence[str], *, filled_in: bool) -> list[Column]:
    """Each question's answer and its details, then the row's problems, and last the many columns of labels.

    `filled_in` is for answers that may be people's. If the file has a name that a question's columns need,
    they all gain one number: `Themes 2 (predicted)`.
    """
    keys = set(map(key, taken))
    details: list[Column] = []
    ticks: list[Column] = []
    for question in questions:
        stem = tidy(question.name)[:_LONGEST_STEM].rstrip()
        for numbered in chain([stem], (f"{stem} {number}" for number in count(2))):
            own_details = _details(numbered, several=question.several, filled_in=filled_in)
            own_ticks = unique([f"{numbered}: {label}" for label in question.ticked])
            wanted = {*(key(column.name) for column in own_details), *map(key, own_ticks)}
            if keys.isdisjoint(wanted):
                break
        keys |= wanted
        details += own_details
        ticks += [Column(name, "number") for name in own_ticks]
    return [*details, Column(unique([*taken, _PROBLEMS])[-1], "text"), *ticks]


def _details(stem: str, *, several: bool, filled_in: bool) -> list[Column]:
    answer: Kind = "text" if several else "category"
    first: dict[str, Kind] = (
        {_FILLED_IN: answer, _ANSWERED_BY: "category"} if filled_in else {_PREDICTED: answer}
    )
    return [Column(f"{stem} ({detail})", kind) for detail, kind in (first | _DETAILS).items()]


def predicted_labels(names: Sequence[str]) -> list[int]:
    """The places of the columns of a model's answers: one for each question, each time it was answered."""
    return sorted([*_places(PREDICTED, names), *_stems(names)])


def added(names: Sequence[str]) -> list[int]:
    """The places of all the added columns."""
    return sorted({*_added_for_one_label(names), *_added_for_questions(names)})


def _added_for_one_label(names: Sequence[str]) -> list[int]:
    """A `status` to the left of them is the file's own."""
    predicted = _places(PREDICTED, names)
    if not predicted:
        return []
    places = []
    for column in ADDED:
        namesakes = [place for place in _places(column, names) if place >= min(predicted)]
        places += namesakes[-len(predicted) :]
    return places


def _added_for_questions(names: Sequence[str]) -> list[int]:
    """A `Themes: Price` to the left of `Themes (predicted)` is the file's own."""
    keys = list(map(key, names))
    places = []
    for first, stem in _stems(names).items():
        places.append(first)
        places += [
            place
            for place, name in enumerate(keys[first:], first)
            if _is_of(stem, name) or _PROBLEMS_HEADING.fullmatch(name)
        ]
    return places


def _stems(names: Sequence[str]) -> dict[int, str]:
    """The key of the question's name, by the place of each column of a model's answers to it.

    A `Sales (predicted)` with none of the columns that go with it is the file's own.
    """
    keys = list(map(key, names))
    found = {place: match[1] for place, name in enumerate(keys) if (match := _ANSWER_HEADING.fullmatch(name))}
    return {place: stem for place, stem in found.items() if any(_is_of(stem, name) for name in keys[place:])}


def _is_of(stem: str, name: str) -> bool:
    """Whether a column holds a detail of a question's answers, or one of its labels."""
    return name.startswith(f"{stem}: ") or any(
        name == f"{stem} ({each})" for each in (_ANSWERED_BY, *_DETAILS)
    )


def _places(column: Column, names: Sequence[str]) -> list[int]:
    """The columns named as this one, or so with a number, as in `status_2`. The latest comes last."""
    numbered = re.compile(rf"{column.name}(?:_(\d{{1,3}}))?")
    found = {place: numbered.fullmatch(key(name)) for place, name in enumerate(names)}
    copies = {place: int(match[1] or 1) for place, match in found.items() if match}
    return sorted(copies, key=copies.__getitem__)
