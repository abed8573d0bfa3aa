"""Checking a model that came from somewhere else."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from classifier.bayes import vocabulary
from classifier.bayes.counts import summarise
from classifier.bayes.meaning.factor import Meaning
from classifier.bayes.model import Counted, Gaussian, Model, Reading
from classifier.bayes.settings import EVENT_MODELS, LARGEST_ALPHA, MOST_STOP_WORDS, prior_weights
from classifier.bayes.training import MOST_LABELS
from classifier.bayes.words import LONGEST_FEATURE, TOKENISER
from classifier.columns import KINDS, Evidence
from classifier.errors import Refusal

_LARGEST_COUNT = 10**12
_LARGEST_WEIGHT = 1e6
_LARGEST_MEAN = 1e9
_LARGEST_SQUARES = 1e15
_LONGEST_NAME = 1_000
_LONGEST_SENTENCE = 5_000
_MOST_NOTES = 1_000
_MOST_EDGES = 1_000
_MOST_DIMENSIONS = 10_000
_LABEL_INDEXES = 10_000  # as many as `_PAIR` can spell
_NGRAM_SIZES = (2, 8)
_PAIR = r"\[ ?[0-9]{1,4}, ?[1-9][0-9]{0,11} ?\]"


def check_model(model_json: Any, words: pl.DataFrame) -> Model:
    """Give the model, if it is sound and agrees with `words`, a frame like `Trained.words`. Else refuse."""
    try:
        model = Model.from_json(model_json)
    except (KeyError, TypeError, AttributeError, ValueError, IndexError, RecursionError) as error:
        raise unusable("its description has a missing, unknown or misshapen field") from error
    _check_frame(words)
    _check_outline(model)
    for gaussian in model.gaussians:
        _check_gaussian(model, gaussian)
    for part in model.counted:
        _check_reading(model, part.reading)
    used = [part.column for part in model.counted] + [part.column for part in model.gaussians]
    _require(bool(used) and len(set(used)) == len(used), "it must describe each column in use once")
    columns = {part.column for part in model.counted}
    _require(set(words["column"].unique()) <= columns, "a word count belongs to no counted column")
    _require(model.weighted or words["weight"].is_null().all(), "it has weights but no biases")
    for part in model.counted:
        _check_counts(model, part, words)
    if model.meaning is not None:
        _check_meaning(model, model.meaning)
    _require(
        model.familiar_from is None or _is_number(model.familiar_from, 0, 1),
        "its threshold of familiarity is out of range",
    )
    return model


def unusable(fault: str) -> Refusal:
    """Word the refusal of a model that has this fault."""
    return Refusal(f"This is not a usable ClearBayes model: {fault}.")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise unusable(fault)


def _is_text(value: Any, longest: int) -> bool:
    if not isinstance(value, str) or len(value) > longest:
        return False
    return not any(char == "\0" or "\ud800" <= char <= "\udfff" for char in value)


def _is_number(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def _is_count(value: Any, low: int, high: int) -> bool:
    return type(value) is int and low <= value <= high


def _are_numbers(values: Any, size: int, low: float, high: float) -> bool:
    return isinstance(values, tuple) and len(values) == size and all(_is_number(v, low, high) for v in values)


def _are_counts(values: Any, size: int, low: int = 0) -> bool:
    return _are_numbers(values, size, low, _LARGEST_COUNT) and all(type(value) is int for value in values)


def _are_texts(values: Any, most: int, longest: int) -> bool:
    return isinstance(values, tuple) and len(values) <= most and all(_is_text(v, longest) for v in values)


def _check_frame(words: pl.DataFrame) -> None:
    schema = words.schema
    _require({"column", "word", "counts", "weight"} <= set(schema), "its word counts lack a field")
    if not words.height:
        return
    _require(
        schema["column"].is_integer()
        and schema["word"] == schema["counts"] == pl.String
        and (schema["weight"].is_numeric() or schema["weight"] == pl.Null)
        and not any(words[name].has_nulls() for name in ("column", "word", "counts")),
        "a word count has a field of the wrong type",
    )
    _require(
        words["word"].str.len_chars().is_between(1, LONGEST_FEATURE).all()
        and not words["word"].str.contains("\0", literal=True).any(),
        f"a word is empty, has a NUL or is over {LONGEST_FEATURE} characters",
    )
    _require(not words.select("column", "word").is_duplicated().any(), "a word is listed twice")
    _require(
        words["counts"].str.contains(rf"^\[ ?{_PAIR}(?:, ?{_PAIR})* ?\]$").all()
        and not words["counts"].str.contains(r"\[ ?0[0-9]").any(),
        "a word's counts are not pairs of a label's index and a whole number above 0",
    )
    weights = words["weight"].cast(pl.Float64).drop_nulls().to_numpy()
    _require((np.abs(weights) <= _LARGEST_WEIGHT).all(), "a word's weight is out of range")


def _check_outline(model: Model) -> None:
    labels = model.labels
    _require(
        _are_texts(labels, MOST_LABELS, _LONGEST_NAME)
        and len(set(labels)) == len(labels) >= 2
        and all(labels),
        f"it must have from 2 to {MOST_LABELS:,} labels, all different",
    )
    _require(
        all(_is_text(column.name, _LONGEST_NAME) and column.kind in KINDS for column in model.columns)
        and len({column.name for column in model.columns}) == len(model.columns),
        "each column needs a name of its own and a known kind",
    )
    _require(_are_counts(model.examples, len(labels), 1), "each label needs a number of examples above 0")
    _require(
        model.biases == () or _are_numbers(model.biases, len(labels), -_LARGEST_WEIGHT, _LARGEST_WEIGHT),
        "its biases are not one number for each label",
    )
    _require(_is_count(model.tokeniser, 1, TOKENISER), "its tokeniser is unknown")
    _require(_are_texts(model.notes, _MOST_NOTES, _LONGEST_SENTENCE), "its notes are not short texts")
    priors = model.settings.priors
    names = list(model.settings.stop_words)
    if not isinstance(priors, str):
        names += priors
    _require(all(_is_text(name, _LONGEST_SENTENCE) for name in names), "its settings hold unreadable text")
    prior_weights(priors, labels, model.examples)


def _check_column(model: Model, column: Any, evidence: Evidence) -> None:
    _require(
        type(column) is int
        and 0 <= column < len(model.columns)
        and model.columns[column].evidence == evidence,
        "it describes a column that is missing or of another kind",
    )


def _check_weight(model: Model, weight: Any) -> None:
    _require(_is_number(weight, -_LARGEST_WEIGHT, _LARGEST_WEIGHT), "a column's weight is out of range")
    _require(model.weighted or weight == 1, "it has weights but no biases")


def _check_gaussian(model: Model, part: Gaussian) -> None:
    size = len(model.labels)
    largest = float(np.finfo(float).max)
    _check_column(model, part.column, "number")
    _check_weight(model, part.weight)
    _require(
        _is_number(part.centre, -largest, largest)
        and _is_number(part.scale, math.ulp(0), largest)
        and type(part.centre) is type(part.scale) is float
        and _are_counts(part.sizes, size)
        and sum(part.sizes) >= 2
        and _are_numbers(part.means, size, -_LARGEST_MEAN, _LARGEST_MEAN)
        and _are_numbers(part.squares, size, 0, _LARGEST_SQUARES)
        and all(math.isfinite(part.centre / 2 + mean * (part.scale / 2)) for mean in part.means),
        "a number column's moments are out of range",
    )


def _check_reading(model: Model, reading: Reading) -> None:
    recipe = reading.recipe
    edges = reading.edges
    _check_column(model, reading.column, reading.evidence)
    _require(_is_number(reading.alpha, 0, LARGEST_ALPHA), "a column's α is out of range")
    _require(
        reading.event_model in (EVENT_MODELS if recipe else ["multinomial"]), "an event model is unknown"
    )
    _require(_is_number(reading.damping, 0, int(model.weighted)), "a column's damping is out of range")
    longest = _LARGEST_COUNT if recipe and model.weighted else 0
    _require(_is_number(reading.short_text, 0, longest), "a column's short text is out of range")
    if edges is not None:
        _require(
            not recipe
            and isinstance(edges, tuple)
            and len(edges) <= _MOST_EDGES
            and all(type(edge) is float and math.isfinite(edge) for edge in edges)
            and all(low < high for low, high in pairwise(edges)),
            "a column's bin edges are not rising numbers",
        )
    if recipe:
        _require(
            all(type(on) is bool for on in (recipe.pairs, recipe.presence, recipe.punctuation, recipe.ends))
            and type(recipe.cuts_mail) is bool
            and (recipe.presence or reading.event_model != "bernoulli")
            and _is_count(recipe.tokeniser, 1, model.tokeniser)
            and isinstance(recipe.ngrams, tuple)
            and all(_is_count(size, *_NGRAM_SIZES) for size in recipe.ngrams)
            and len(set(recipe.ngrams)) == len(recipe.ngrams)
            and _are_texts(recipe.stop_words, MOST_STOP_WORDS, _LONGEST_SENTENCE),
            "a text column's features are not ones that this release makes",
        )


def _check_counts(model: Model, part: Counted, words: pl.DataFrame) -> None:
    _check_weight(model, part.weight)
    tally = vocabulary.from_frame(words, part.column, _LABEL_INDEXES)
    counts = tally.counts
    labels = len(model.labels)
    _require(counts.indices.max(initial=0) < labels, "a word is counted for a label that the model lacks")
    _require(counts.has_canonical_format, "a word's counts are not in the order of the labels")
    _require(counts.data.sum(dtype=float) <= _LARGEST_COUNT, "its counts are too large")
    counts.resize((counts.shape[0], labels))
    examples = np.array(model.examples)
    if part.reading.event_model == "bernoulli":
        _require((counts.data <= examples[counts.indices]).all(), "a word is in more examples than exist")
    expected = summarise(part.reading, tally, examples)
    _require(
        repr((part.size, part.totals, part.spectrum))
        == repr((expected.size, expected.totals, expected.spectrum)),
        "its totals do not match its word counts",
    )
    if "total" in words.columns and words.height:
        totals = words.filter(pl.col("column") == part.column)["total"]
        _require(totals.to_list() == tally.totals.tolist(), "a word's total is not the sum of its counts")


def _check_meaning(model: Model, meaning: Meaning) -> None:
    labels = len(model.labels)
    _require(model.weighted and model.texts, "it has meaning, but no weights or no text column")
    _require(
        _is_text(meaning.encoder, _LONGEST_NAME)
        and _is_text(meaning.digest, _LONGEST_NAME)
        and _is_count(meaning.dimensions, 1, _MOST_DIMENSIONS),
        "its encoder is not properly named",
    )
    try:
        slopes = meaning.slope_rows
        landmarks = meaning.landmark_rows
    except (TypeError, ValueError):
        raise unusable("its meaning's vectors cannot be read") from None
    _require(
        _is_number(meaning.weight, 0, _LARGEST_WEIGHT)
        and _are_numbers(meaning.offsets, labels, -_LARGEST_MEAN, _LARGEST_MEAN)
        and len(slopes) == labels
        and (np.abs(slopes) <= _LARGEST_MEAN).all()
        and len(landmarks) > 0,
        "its meaning's numbers are missing or out of range",
    )
