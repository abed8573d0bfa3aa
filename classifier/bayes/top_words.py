"""Each label's most telling words."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from classifier.bayes import formulas
from classifier.bayes.extractors import describe
from classifier.bayes.features import entry_rows
from classifier.bayes.model import Counted, Model
from classifier.bayes.vocabulary import Tally

TELLING_WORDS = 20


def telling_words(model: Model, tallies: Mapping[int, Tally]) -> list[dict[str, Any]]:
    """Ranks by p·log(p ÷ q), with p the feature's share in the label and q its share in the others,
    so that a word must be both common and distinctive."""
    found: list[list[dict[str, Any]]] = [[] for _ in model.labels]
    frames = [frame for part in model.counted for frame in _candidates(part, tallies[part.column])]
    if frames:
        ranked = pl.concat(frames).sort("worth", "column", "word", descending=[True, False, False])
        for row in ranked.group_by("label").head(TELLING_WORDS).drop("worth").iter_rows(named=True):
            text = describe(model, row["column"], row["word"]).text
            found[row.pop("label")].append({**row, "text": text})
    return [{"label": label, "words": rows} for label, rows in zip(model.labels, found, strict=True)]


def _candidates(part: Counted, tally: Tally) -> Iterator[pl.DataFrame]:
    by_label, totals = tally.counts.T.tocsr(), np.array(part.totals, float)
    labels, ways = entry_rows(by_label), formulas.outcomes(part.reading.event_model, part.size)
    seen = tally.totals[by_label.indices]
    own = (by_label.data + 1) / (totals[labels] + ways)
    ratios = own * (totals.sum() - totals[labels] + ways) / (seen - by_label.data + 1)
    worth = own * np.log(ratios)
    if part.reading.recipe and part.reading.recipe.ngrams:
        worth[tally.words.str.contains("^~[^ ]+$").to_numpy()[by_label.indices]] = 0.0
    least = [
        np.partition(each, -TELLING_WORDS)[-TELLING_WORDS] if len(each) > TELLING_WORDS else 0.0
        for each in np.split(worth, by_label.indptr[1:-1])
    ]
    entries = np.flatnonzero((worth > 1e-12) & (worth >= np.array(least)[labels]))
    if len(entries):
        yield pl.DataFrame(
            {
                "label": labels[entries],
                "column": np.full(len(entries), part.column),
                "word": tally.words.gather(by_label.indices[entries]),
                "count": by_label.data[entries],
                "total": seen[entries],
                "ratio": ratios[entries],
                "worth": worth[entries],
            }
        )
