"""Tuned for several labels: how the columns are read, then weights, calibration and an honest estimate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from classifier.bayes import extractors, features
from classifier.bayes.counts import Plan
from classifier.bayes.meaning.encoders import Encode
from classifier.bayes.model import Model, Reading
from classifier.bayes.progress import Progress, Ticker
from classifier.bayes.several import calibration, meaning, scoring, weights
from classifier.bayes.several.evaluation import Judged
from classifier.bayes.several.sample import FOLDS, Sample
from classifier.bayes.several.tallies import LabelTally
from classifier.bayes.several.word_counts import WEIGHT
from classifier.bayes.tuned import feature_search, short_texts
from classifier.bayes.tuned.tuning import FEWEST_EXAMPLES, MOST_FEATURES

METHOD = (
    "cross-validation",
    f"In {FOLDS} folds, each example was classified with counts, weights, calibration and thresholds "
    "from the other folds.",
)
ALPHA = 0.3
DAMPING = 0.5
NGRAMS = (3, 4, 5)
MOST_WEIGHTS = 5_000_000  # features × labels
_EXAMPLES_A_RANGE = 30
_FEWEST_RANGES = 4
_MOST_RANGES = 20
_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Tuned:
    """`nearness` is each judged row's cosine to the nearest other example, if the model has meaning."""

    model: Model
    tallies: dict[int, LabelTally]
    judged: Judged
    vectors: pl.DataFrame | None = None
    nearness: np.ndarray | None = None


def plan(sample: Sample, textbook: Plan, progress: Progress) -> Plan:
    """Read every column as usually helps. Where it cannot tune, give Textbook's plan with a note."""
    if textbook.settings.alpha == 0:
        return _noted(textbook, "Tuning needs α above 0, so this version uses Textbook's settings.")
    distinct = len(np.unique(sample.groups))
    if distinct < FEWEST_EXAMPLES:
        return _noted(
            textbook,
            f"There are too few examples to tune ({distinct:,} different ones, and tuning needs "
            f"{FEWEST_EXAMPLES}), so this version uses Textbook's settings.",
        )
    texts = [_text_reading(each, sample, textbook) for each in textbook.readings if each.recipe]
    others = [each for each in textbook.readings if not each.recipe]
    others += filter(None, (_ranges(column, sample, textbook) for column in textbook.gaussians))
    readings = tuple(sorted([*texts, *others], key=lambda reading: reading.column))
    most = min(MOST_FEATURES, MOST_WEIGHTS // len(textbook.labels)) // max(len(texts), 1)
    tick = Ticker(progress, "Choosing features", len(texts) * len(sample.shuffled.pieces(texts)) + 1)
    kept = {each.column: feature_search.vocabulary(sample.shuffled, each, most, tick) for each in texts}
    notes = [
        f"“{textbook.columns[column].name}” keeps its {most:,} commonest features. "
        "Rarer ones count as unseen."
        for column, words in kept.items()
        if len(words) == most
    ]
    return _noted(replace(textbook, readings=readings, gaussians=(), tuned=True, vocabularies=kept), *notes)


def _noted(plan: Plan, *notes: str) -> Plan:
    return replace(plan, notes=(*plan.notes, *notes))


def _text_reading(reading: Reading, sample: Sample, textbook: Plan) -> Reading:
    assert reading.recipe
    recipe = replace(reading.recipe, presence=True, punctuation=True, pairs=True, ends=True, ngrams=NGRAMS)
    reading = replace(reading, recipe=recipe, damping=DAMPING, alpha=textbook.settings.alpha or ALPHA)
    return short_texts.with_short_text(
        reading, extractors.extract(reading, sample.table.cells(reading.column))
    )


def _ranges(column: int, sample: Sample, textbook: Plan) -> Reading | None:
    """Ranges with equal shares of the distinct numbers. A rare label has too few numbers for a bell curve."""
    values = features.number_values(sample.shuffled.cells(column))
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) < 2:
        return None
    ranges = min(max(len(values) // _EXAMPLES_A_RANGE, _FEWEST_RANGES), _MOST_RANGES)
    edges = np.unique(distinct[np.maximum(np.arange(1, ranges) * len(distinct) // ranges, 1)])
    return Reading(column, alpha=textbook.settings.alpha or 1.0, edges=tuple(edges.tolist()))


def tune(
    model: Model, tallies: Mapping[int, LabelTally], sample: Sample, encode: Encode | None, progress: Progress
) -> Tuned:
    """Score each fold by a fit to the others, calibrate on those scores, and fit the whole sample."""
    encoded = meaning.encode_sample(model, sample, encode, progress) if model.settings.meaning else None
    tick = Ticker(progress, "Weighing the features", (FOLDS + 1) * weights.ITERATIONS)
    fitter = weights.Fitter.from_sample(model, tallies, sample, tick)
    by_words = np.zeros(sample.truth.shape)
    shares = np.zeros(len(sample))
    informed = np.zeros(len(sample), bool)
    for fold in range(FOLDS):
        inside = sample.fold == fold
        by_words[inside], shares[inside], informed[inside] = fitter.held_out_scores(fold)
    by_meaning = np.zeros_like(by_words)
    if encoded:
        by_meaning = encoded.held_out_leads(sample)
        informed |= encoded.known
    held_out = calibration.HeldOut(
        weights.prior_log_odds(np.array(model.examples), model.size),
        by_words,
        by_meaning,
        shares,
        sample.truth,
    )
    fit = fitter.fit_whole()
    scales, thresholds = calibration.fit(held_out)
    weighted = {
        column: replace(tally, label_weights=(fit.weights[column] * scales.words).astype(WEIGHT))
        for column, tally in tallies.items()
    }
    several = replace(scoring.several_of(model), thresholds=tuple(thresholds.tolist()))
    model = replace(
        model,
        counted=tuple(
            replace(part, weight=0.0) if part.reading.event_model == "bernoulli" else part
            for part in model.counted
        ),
        biases=tuple((fit.biases * scales.words + scales.biases).round(_DECIMALS).tolist()),
        several=several,
    )
    log_odds, cuts = calibration.cross_fit(held_out, sample.fold)
    scores = np.stack([log_odds, np.zeros_like(log_odds)], axis=-1)
    scores[:, np.array(model.examples) == model.size, 1] = -np.inf
    judged = Judged(sample.table, scores, informed, cuts)
    if not encoded:
        return Tuned(model, weighted, judged)
    factor = encoded.factor(sample)
    several = replace(several, meaning_weights=tuple(scales.meaning.round(_DECIMALS).tolist()))
    model = replace(model, meaning=factor, several=several)
    return Tuned(model, weighted, judged, encoded.frame(sample), encoded.held_out_nearness(sample, factor))
