"""The answer in words: the verdict, why, and the input tinted by the labels that it favours."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from classifier import bayes
from classifier.bayes.explain.factors import STRUCK
from classifier.columns import Cells
from classifier.web.calculations import notation

LEADERS = 3
EVEN = 1e-9
DECISIVE = 1e100  # a lead in logs that only a factor of 0 gives
TINTS = (0.4, 1.2, 2.5)


@dataclass(frozen=True)
class Label:
    """`place` counts from 0 among the labels on show, and tells them apart where their colours do not."""

    name: str
    index: int
    colour: int
    probability: float
    place: int


@dataclass(frozen=True)
class Reason:
    """`odds` is how many times the word multiplies the winner's odds; blank if it rules the rival out."""

    name: str
    odds: str


@dataclass(frozen=True)
class Verdict:
    """`cause` is what did most for the winner: words, prior, absent, or zero (the rival was ruled out)."""

    status: str
    winner: Label
    runner_up: Label
    tied: list[Label]
    cause: str
    reasons: list[Reason]
    threshold: float
    is_probability: bool
    is_weighted: bool


@dataclass(frozen=True)
class Piece:
    """A stretch of the input. One with a `key` can be struck out; `first` marks its first occurrence."""

    text: str
    key: str = ""
    number: int = 0
    first: bool = False
    struck: bool = False
    favours: Label | None = None
    tint: int = 0
    note: str = ""


@dataclass(frozen=True)
class Passage:
    column: str
    pieces: list[Piece]
    more_characters: int


def ranked(calculation: bayes.Calculation, colours: Mapping[str, int]) -> list[Label]:
    indexes = {name: index for index, name in enumerate(calculation.model.labels)}
    return [
        Label(name, indexes[name], colours[name], calculation.probabilities[name], place)
        for place, name in enumerate(calculation.ranking)
    ]


def verdict_of(calculation: bayes.Calculation, labels: Sequence[Label]) -> Verdict:
    winner, runner_up = labels[:2]
    reasons = calculation.reasons()
    leads = [float(group.logs[winner.index] - group.logs[runner_up.index]) for group in reasons]
    return Verdict(
        status=calculation.status,
        winner=winner,
        runner_up=runner_up,
        tied=[label for label in labels if winner.probability - label.probability < EVEN],
        cause=_cause(calculation, runner_up, leads),
        reasons=[
            Reason(group.name, "" if lead > DECISIVE else notation.odds(lead))
            for group, lead in zip(reasons, leads, strict=True)
        ],
        threshold=calculation.threshold,
        is_probability=calculation.model.uses_priors,
        is_weighted=calculation.model.weighted,
    )


def _cause(calculation: bayes.Calculation, runner_up: Label, leads: Sequence[float]) -> str:
    if leads and leads[0] > DECISIVE:
        return "zero"
    pulls = {"words": sum(leads), "prior": 0.0, "absent": 0.0}
    for step in calculation.contributions():
        if step.group is None or step.group.sort == "absent":
            ruled_out = DECISIVE if step.rules_out == runner_up.name else 0.0
            pulls["absent" if step.group else "prior"] += step.log_odds or ruled_out
    return max(pulls, key=lambda cause: pulls[cause] - EVEN * (cause != "words"))


def is_weightless(group: bayes.Group) -> bool:
    """Tuned may give Bernoulli's absent words a weight of 0, and then they are no part of the story."""
    return group.sort == "absent" and not group.logs.any()


def tinted(labels: Sequence[Label], rival: Label) -> list[Label]:
    """The labels that words are tinted by. Among many, it is the two that the sentence and chart compare."""
    return list(labels) if len(labels) <= LEADERS else [labels[0], rival]


def passages(
    calculation: bayes.Calculation, cells: Cells, labels: Sequence[Label], length: int
) -> list[Passage]:
    """Each filled cell, cut at about `length` characters and tinted by which of `labels` it favours."""
    groups = {group.key: group for group in calculation.groups}
    numbers: dict[tuple[int, str], int] = {}
    found = []
    for index, column in enumerate(calculation.model.columns):
        cell = cells[index] if index < len(cells) else None
        if cell and column.is_feature:
            end = len(cell) if len(cell) <= length else max(cell.rfind(" ", 0, length), length // 2)
            spans = _spans(calculation, index, cell, end)
            pieces = list(_pieces(spans, index, groups, labels, numbers))
            found.append(Passage(column.name, pieces, len(cell) - end))
    return found


def _spans(calculation: bayes.Calculation, index: int, cell: str, end: int) -> list[bayes.Span]:
    column = calculation.model.columns[index]
    if column.is_text:
        return calculation.spans(index, end)
    for each in calculation.ignored:
        if each.column == column.name:
            return [bayes.Span(cell[:end], each.feature, reason=each.reason)]
    word = next((group.word for group in calculation.groups if group.column == index), None)
    return [bayes.Span(cell[:end], word)]


def _pieces(
    spans: Sequence[bayes.Span],
    column: int,
    groups: Mapping[tuple[int, str], bayes.Group],
    labels: Sequence[Label],
    numbers: dict[tuple[int, str], int],
) -> Iterator[Piece]:
    for span in spans:
        key = column, span.word or ""
        group, struck = groups.get(key) if span.word else None, span.reason == STRUCK
        if not group and not struck:
            yield Piece(span.text, note=f"Ignored: {span.reason}" if span.reason else "")
            continue
        first, number = key not in numbers, numbers.setdefault(key, len(numbers))
        favours, tint = _leaning(group, labels) if group else (None, 0)
        note = "Struck out" if struck else f"Favours {favours.name}" if favours else "Favours no label"
        yield Piece(span.text, strike_key(key), number, first, struck, favours, tint, note)


def _leaning(group: bayes.Group, labels: Sequence[Label]) -> tuple[Label | None, int]:
    logs = group.logs[[label.index for label in labels]]
    lead = float(np.minimum(logs.max() - logs, 100).sum()) / (len(labels) - 1) / group.times
    if lead <= EVEN:
        return None, 0
    return labels[int(np.argmax(logs >= logs.max() - EVEN))], 1 + sum(lead > least for least in TINTS)


def strike_key(key: tuple[int, str]) -> str:
    return f"{key[0]}:{key[1]}"
