"""Answers for programs, at the least cost a request. They equal those of `classifying.answer`."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db import connection

from classifier import bayes
from classifier.bayes.vocabulary import Tally
from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.models import Stage, Version
from classifier.services.serving import classifying

FEW_ROWS = 8
MOST_TERMS = 250_000
# The ORM takes longer to write this than the whole calculation takes.
LIVE = f"""
    SELECT model.threshold, live.id, live.created FROM classifier_classifier model
    LEFT JOIN classifier_version live ON live.id = model.live_id
    WHERE model.team_id = %s AND model.name = %s AND model.stage = '{Stage.READY}'
"""

Answer = dict[str, Any]


@dataclass(frozen=True)
class Live:
    """A model as it answers at this moment."""

    name: str
    threshold: float
    version: Version

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.version.model.columns

    def signed(self, answer: Answer) -> Answer:
        return {"model": self.name, "version": self.version.number} | answer


def live(team_id: int, name: str) -> Live | None:
    """One small query says which version is live. Its totals are read once by each process."""
    with connection.cursor() as cursor:
        cursor.execute(LIVE, [team_id, name])
        found = cursor.fetchall()
    for threshold, pk, created in found:
        if pk is None:
            raise Refusal(f"“{name}” has no live version. Train it first.")
        return Live(name, threshold, _version(pk, created))
    return None


@functools.lru_cache(maxsize=64)
def _version(pk: int, created: object) -> Version:
    """`created` tells a version from one that had its id before a restore. A live one is never pruned."""
    return Version.objects.defer("telling").get(pk=pk)


def one_by_one(model: Live, rows: Sequence[Cells], *, explain: bool) -> list[Answer]:
    found, terms = [], 0
    for cells in rows:
        calculation = classifying.calculate(model.version, cells, threshold=model.threshold)
        if explain:
            labels = calculation.ranking
            terms += len(labels) * (len(calculation.working(labels[0]).terms) + 1)
            if terms > MOST_TERMS:
                raise Refusal(
                    f"One response can explain at most {MOST_TERMS:,} terms, which is features times labels. "
                    "Ask for fewer calculations at once, or for none."
                )
        found.append(model.signed(calculation.to_json(explain)))
    return found


def many(model: Live, rows: Sequence[Cells], explain: Sequence[bool]) -> list[Answer]:
    """In order. Those with no calculation are scored together."""
    plain = [cells for cells, wanted in zip(rows, explain, strict=True) if not wanted]
    detailed = [cells for cells, wanted in zip(rows, explain, strict=True) if wanted]
    found = {True: iter(one_by_one(model, detailed, explain=True)), False: iter(together(model, plain))}
    return [next(found[wanted]) for wanted in explain]


def together(model: Live, rows: Sequence[Cells]) -> list[Answer]:
    if len(rows) <= FEW_ROWS:
        return one_by_one(model, rows, explain=False)
    version = model.version

    def source(column: int, words: pl.Series) -> Tally:
        if classifying.worth_holding(version, len(rows)):
            return _tallies(version, version.created)[column]
        return bayes.tally_of(
            version.model, classifying.words_at(version, [(column, w) for w in words]), column
        )

    return list(map(model.signed, bayes.answer_all(version.model, rows, source, model.threshold)))


@functools.lru_cache(maxsize=3)
def _tallies(version: Version, created: object) -> dict[int, Tally]:
    words = classifying.read_words(version)
    return {part.column: bayes.tally_of(version.model, words, part.column) for part in version.model.counted}
