"""Asking a stored version. The page, the API, files and the command all come through here."""

import functools
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import polars as pl
import pydantic_core

from classifier import bayes
from classifier.columns import Cells
from classifier.errors import Refusal
from classifier.models import Classifier, Version, WordCount
from classifier.models.word_counts import FIELDS, WordRow

MANY_ROWS = 200
MOST_WORDS_HELD = 1_000_000
WORDS_PER_READ = 50_000


def live_version(classifier: Classifier) -> Version:
    if classifier.live is None:
        raise Refusal(f"“{classifier}” has no live version. Train it first.")
    return classifier.live


def require_counts(version: Version) -> None:
    if version.pruned:
        raise Refusal(f"The word counts of {version} were pruned, so it can no longer answer.")


def lookup(version: Version) -> bayes.Lookup:
    require_counts(version)

    def look_up(keys: Sequence[tuple[int, str]]) -> list[bayes.WordCount]:
        rows = WordCount.objects.look_up(version, keys)
        counts = pydantic_core.from_json(f"[{','.join(row[3] for row in rows)}]")  # at once, which is quicker
        return [
            bayes.WordCount(column, word, dict(pairs), weight)
            for (column, word, _, _, weight), pairs in zip(rows, counts, strict=True)
        ]

    return look_up


def calculate(
    version: Version, cells: Cells, *, what_if: bayes.WhatIf | None = None, threshold: float = 0.0
) -> bayes.Calculation:
    """`cells` come from `services.cells`, for `version.model.columns`."""
    return bayes.calculate(version.model, cells, lookup(version), what_if, threshold)


def answer(classifier: Classifier, cells: Cells, *, explain: bool) -> dict[str, Any]:
    version = live_version(classifier)
    calculation = calculate(version, cells, threshold=classifier.threshold)
    return {"model": classifier.name, "version": version.number, **calculation.to_json(explain)}


def words_for(version: Version, table: bayes.Table) -> pl.DataFrame:
    """At least the word counts that `bayes.predict` needs for this table."""
    require_counts(version)
    if worth_holding(version, len(table)):
        return held_words(version, version.created)
    return words_at(version, bayes.needed(version.model, table))


def worth_holding(version: Version, rows: int) -> bool:
    """Whether to keep all of a version's word counts in memory, rather than look these rows' up."""
    return rows >= MANY_ROWS and version.words <= MOST_WORDS_HELD


def words_at(version: Version, keys: Sequence[tuple[int, str]]) -> pl.DataFrame:
    return pl.DataFrame(WordCount.objects.look_up(version, keys), schema=bayes.WORDS_SCHEMA, orient="row")


@functools.lru_cache(maxsize=1)
def held_words(version: Version, created: datetime) -> pl.DataFrame:
    """A version never changes. `created` tells it from one that had its id before a restore."""
    return read_words(version)


def read_words(version: Version) -> pl.DataFrame:
    frames = [pl.DataFrame(rows, schema=bayes.WORDS_SCHEMA, orient="row") for rows in word_rows(version)]
    return pl.concat([bayes.WORDS_SCHEMA.to_frame(), *frames], rechunk=True)


def word_rows(version: Version) -> Iterator[list[WordRow]]:
    """All of a version's word counts, by column and word, in lists of a bounded length."""
    count = 0
    for part in sorted(version.model.counted, key=lambda part: part.column):
        words, last = version.word_counts.filter(column=part.column).order_by("word").values_list(*FIELDS), ""
        while rows := list(words.filter(word__gt=last)[:WORDS_PER_READ]):
            count, last = count + len(rows), rows[-1][1]
            yield rows
    if count != version.words:
        raise Refusal(f"{version} was pruned or deleted while it was being read.")
