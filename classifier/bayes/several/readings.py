"""How Tuned reads each column for several labels. One table serves them all, so nothing is compared."""

from dataclasses import replace

import numpy as np

from classifier.bayes import extractors, features
from classifier.bayes.counts import Plan
from classifier.bayes.model import Reading
from classifier.bayes.progress import Progress, Ticker
from classifier.bayes.several.sample import Sample
from classifier.bayes.tuned import feature_search, short_texts
from classifier.bayes.tuned.tuning import FEWEST_EXAMPLES, MOST_FEATURES

ALPHA = 0.3
DAMPING = 0.25
NGRAMS = (4,)
MOST_WEIGHTS = 20_000_000  # features × labels
_EXAMPLES_A_RANGE = 30
_FEWEST_RANGES = 4
_MOST_RANGES = 20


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
    tick = Ticker(progress, "Choosing features", len(texts) * len(sample.whole.pieces(texts)) + 1)
    kept = {each.column: feature_search.vocabulary(sample.whole, each, most, tick) for each in texts}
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
    values = features.number_values(sample.whole.cells(column))
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) < 2:
        return None
    ranges = min(max(len(values) // _EXAMPLES_A_RANGE, _FEWEST_RANGES), _MOST_RANGES)
    edges = np.unique(distinct[np.maximum(np.arange(1, ranges) * len(distinct) // ranges, 1)])
    return Reading(column, alpha=textbook.settings.alpha or 1.0, edges=tuple(edges.tolist()))
