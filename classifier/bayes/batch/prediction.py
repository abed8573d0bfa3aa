"""Classifying many inputs at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from classifier.bayes import extractors, features, formulas, vocabulary
from classifier.bayes.batch import scoring
from classifier.bayes.counts import Inputs
from classifier.bayes.extractors import describe
from classifier.bayes.formulas import Verdicts
from classifier.bayes.model import Counted, Gaussian, Model
from classifier.bayes.table import Table
from classifier.bayes.vocabulary import Tally


@dataclass(frozen=True)
class Scored:
    """A slice of a table, with its features over the words that the model knows."""

    table: Table
    tallies: Mapping[int, Tally]
    inputs: Inputs
    scores: np.ndarray
    verdicts: Verdicts


def predict(
    model: Model,
    table: Table,
    words: pl.DataFrame,
    threshold: float = 0.0,
    reasons: int = 0,
    probabilities: bool = False,
) -> pl.DataFrame:
    """A row for each of the table's, in order: `label` (null if ruled out), `probability` and `status`.

    `words` is a frame like `Trained.words` (it needs no `total`) with at least the `needed` rows.
    `reasons=3` adds the column `reasons`: the three features that most favour the label over the
    runner-up, joined by "; ". `probabilities=True` adds an array column in the order of `model.labels`.
    """
    frames = []
    for scored in score_table(model, table, words, threshold):
        verdicts = scored.verdicts
        columns: dict[str, Any] = {
            "label": label_names(model, verdicts.winners),
            "probability": verdicts.confidence,
            "status": pl.Series(formulas.STATUSES).gather(verdicts.statuses),
        }
        if reasons:
            columns["reasons"] = _reasons(model, scored, reasons)
        if probabilities:
            columns["probabilities"] = verdicts.probabilities
        frames.append(pl.DataFrame(columns))
    return pl.concat(frames)


def needed(model: Model, table: Table) -> list[tuple[int, str]]:
    """The distinct (column, word) keys that the table's rows could look up."""
    keys: list[tuple[int, str]] = []
    for part in model.counted:
        words = pl.Series("word", [], pl.String)
        for rows in table.pieces([part.reading]):
            found = extractors.extract(part.reading, table.cells(part.column)[rows]).words
            words = pl.concat([words, found]).unique() if len(words) else found
        keys += [(part.column, word) for word in words.to_list()]
    return keys


def contains(model: Model, table: Table, column: int, word: str) -> np.ndarray:
    """Which rows have a stored feature. For a Gaussian column, which rows have a number."""
    part = model.parts.get(column)
    if part is None:
        return np.zeros(len(table), bool)
    if isinstance(part, Gaussian):
        return ~np.isnan(features.number_values(table.cells(column)))
    pieces = (
        extractors.extract(part.reading, table.cells(column)[rows]) for rows in table.pieces([part.reading])
    )
    return np.concatenate([found.matrix @ (found.words == word).to_numpy() > 0 for found in pieces])


def label_names(model: Model, indexes: np.ndarray) -> pl.Series:
    return pl.Series([*model.labels, None], dtype=pl.String).gather(indexes)


def score_table(model: Model, table: Table, words: pl.DataFrame, threshold: float = 0.0) -> Iterator[Scored]:
    for piece in map(table.take, table.pieces([part.reading for part in model.counted], len(model.labels))):
        inputs: dict[int, Any] = {}
        tallies = {}
        for column, part in model.parts.items():
            if isinstance(part, Gaussian):
                inputs[column] = features.number_values(piece.cells(column))
                continue
            found = extractors.extract(part.reading, piece.cells(column))
            tallies[column] = vocabulary.from_frame(words, column, len(model.labels), found.words)
            inputs[column] = found.within(tallies[column].words)
        scores, informed = scoring.score(model, tallies, inputs, len(piece))
        yield Scored(piece, tallies, inputs, scores, formulas.decide(scores, informed, threshold))


def _reasons(model: Model, scored: Scored, most: int) -> pl.Series:
    rows = np.arange(len(scored.table))
    winners = np.maximum(scored.verdicts.winners, 0)
    others = np.maximum(scored.scores, np.finfo(float).min)
    others[rows, winners] = -np.inf
    rivals = others.argmax(axis=1)

    entries = [pl.DataFrame(schema={"row": pl.Int32, "pull": pl.Float64, "name": pl.String})]
    for column, part in model.parts.items():
        if isinstance(part, Counted):
            entries.append(_counted_pulls(model, part, scored, winners, rivals, most))
            continue
        logs, _ = scoring.gaussian_scores(part, scored.inputs[column])
        names = f"{model.columns[column].name} = " + scored.table.cells(column).str.strip_chars()
        pulls = logs[rows, winners] - logs[rows, rivals]
        entries.append(pl.DataFrame({"row": rows.astype(np.int32), "pull": pulls, "name": names}))
    best = (
        pl.concat(entries)
        .filter(pl.col("pull") > formulas.TIE_TOLERANCE)
        .sort("row", "pull", descending=[False, True], maintain_order=True)
        .group_by("row")
        .agg(pl.col("name").head(most))
        .filter(pl.lit(pl.Series(scored.verdicts.winners >= 0)).gather(pl.col("row")))
    )
    return pl.repeat("", len(rows), eager=True).scatter(best["row"], best["name"].list.join("; "))


def _counted_pulls(
    model: Model, part: Counted, scored: Scored, winners: np.ndarray, rivals: np.ndarray, most: int
) -> pl.DataFrame:
    """Each row's strongest features. N-grams are left out, since they are not read as words."""
    tally, matrix = scored.tallies[part.column], scored.inputs[part.column].matrix
    rows, pulls = features.entry_rows(matrix), np.zeros(matrix.nnz)
    weights = tally.weights_or(part.weight)[:, None]
    for block, counts in tally.blocks():
        logs = formulas.weigh(formulas.log_factors(part, counts, part.reading.alpha), weights[block])
        logs = np.maximum(logs, -1e200).ravel()
        whole = len(counts) == matrix.shape[1]
        inside = slice(None) if whole else (matrix.indices >= block.start) & (matrix.indices < block.stop)
        starts, owners = (matrix.indices[inside] - block.start) * counts.shape[1], rows[inside]
        pulls[inside] = logs.take(starts + winners.take(owners)) - logs.take(starts + rivals.take(owners))
    pulls *= matrix.data * formulas.damped(part, matrix.sum(axis=1))[rows]

    names = _readable(model, part, tally.words)
    pulls[names.is_null().to_numpy()[matrix.indices]] = 0.0
    chosen = _strongest(pulls, rows, matrix.indptr, most)
    return pl.DataFrame(
        {"row": rows[chosen], "pull": pulls[chosen], "name": names.gather(matrix.indices[chosen])}
    )


def _strongest(pulls: np.ndarray, rows: np.ndarray, bounds: np.ndarray, most: int) -> np.ndarray:
    """The entries with each row's `most` highest positive values, with no sort."""
    left, chosen = pulls.copy(), np.zeros(len(pulls), bool)
    some = np.diff(bounds) > 0
    highest = np.zeros(len(some))
    for _ in range(most):
        highest[some] = np.maximum.reduceat(left, bounds[:-1][some])
        top = np.flatnonzero((left == highest[rows]) & (left > 0))
        if not len(top):
            break
        chosen[top], left[top] = True, 0.0
    return np.flatnonzero(chosen)


def _readable(model: Model, part: Counted, words: pl.Series) -> pl.Series:
    recipe = part.reading.recipe
    if recipe and not recipe.ngrams and not recipe.ends:
        return words
    described = [describe(model, part.column, word) for word in words.to_list()]
    names = pl.Series([None if each.sort == "n-gram" else each.text for each in described], dtype=pl.String)
    return names if recipe else f"{model.columns[part.column].name} = " + names
