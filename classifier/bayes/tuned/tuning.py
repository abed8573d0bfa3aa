"""The Tuned preset: choices when planning, then weights and an honest evaluation when finishing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from classifier.bayes import counts as counting
from classifier.bayes import leave_one_out
from classifier.bayes.counts import Counts, Plan
from classifier.bayes.model import Model
from classifier.bayes.progress import Progress, Tick, Ticker
from classifier.bayes.table import Table
from classifier.bayes.tuned import feature_search, weights
from classifier.bayes.tuned.folds import Folds
from classifier.bayes.tuned.weights import Fit
from classifier.bayes.vocabulary import Tally

FEWEST_EXAMPLES = 100
MOST_FEATURES = 400_000  # shared between the text columns
MOST_VALUES = 50_000  # in each category column
_CHOOSING = {"text_bytes": 1_000_000, "cells": 320_000}
_WEIGHING = {"text_bytes": 5_000_000, "cells": 2_000_000}
# Roughly how often each step ticks, for the progress bar.
_TICKS_TO_CHOOSE = 350
_TICKS_TO_WEIGH = 80


@dataclass(frozen=True, eq=False)
class Tuned:
    """`judged` holds the outcomes of examples that had no part in tuning the model that judged them."""

    model: Model
    tallies: Mapping[int, Tally]
    judged: pl.DataFrame
    method: str
    method_text: str


def plan(sample: Table, textbook: Plan, progress: Progress) -> Plan:
    """Chooses how to read each column. Where it cannot tune, it gives Textbook's plan with a note."""
    if textbook.settings.alpha == 0:
        return replace(textbook, notes=("Tuning needs α above 0, so this version uses Textbook's settings.",))
    folds = Folds.of(sample, textbook.labels)
    fewest = max(FEWEST_EXAMPLES, 3 * len(textbook.labels))
    if folds.distinct < fewest:
        note = (
            f"There are too few examples to tune ({folds.distinct:,} different ones, and tuning needs "
            f"{fewest:,}), so this version uses Textbook's settings."
        )
        return replace(textbook, notes=(note,))
    tick = Ticker(progress, "Choosing features", _TICKS_TO_CHOOSE)
    chosen = _choose(folds, folds.nested | (folds.fold >= folds.judged), textbook, tick)
    return _with_vocabularies(chosen, folds.table, tick)


def finish(counts: Counts, plan: Plan, sample: Table, progress: Progress) -> Tuned:
    """Judges the tuning on folds that it never saw, then fits the model's weights on the whole sample."""
    folds = Folds.of(sample, plan.labels)
    textbook = counting.textbook_plan(plan.columns, plan.labels, plan.settings)
    ticks_a_fold = _TICKS_TO_WEIGH
    if folds.nested:
        ticks_a_fold += _TICKS_TO_CHOOSE
    tick = Ticker(progress, "Evaluating", folds.judged * ticks_a_fold)
    plain, weighted = zip(
        *(_judge_fold(folds, fold, counts, plan, textbook, tick) for fold in range(folds.judged)), strict=True
    )
    judged = pl.concat(weighted).sort("number")
    notes = [
        f"A weight for each feature: accuracy {_accuracy(pl.concat(plain)):.1%} → {_accuracy(judged):.1%} "
        f"on {judged.height:,} examples that had no part in tuning."
    ]
    if counts.examples.sum() == len(sample):
        rows = np.flatnonzero(folds.fold < folds.judged)
        built = counting.build_model(counting.count(sample, textbook), textbook)
        before = _accuracy(
            leave_one_out.judge_rows(*built, folds.table.take(rows), folds.leaving[rows], tick)
        )
        notes.append(f"In all, on those examples: Textbook {before:.1%}, Tuned {_accuracy(judged):.1%}.")

    tick = Ticker(progress, "Weighing features", _TICKS_TO_WEIGH)
    model, tallies = counting.build_model(counts, plan)
    _, fit = _fit(model, tallies, folds, np.ones(len(sample), bool), tick)
    model, tallies = fit.apply(model, tallies)
    model = replace(model, notes=(*model.notes, *notes))
    return Tuned(model, tallies, judged, *_method(folds, judged.height))


def _choose(folds: Folds, wanted: np.ndarray, textbook: Plan, tick: Tick) -> Plan:
    return feature_search.choose(folds.table.take(folds.affordable(wanted, **_CHOOSING)), textbook, tick)


def _with_vocabularies(plan: Plan, sample: Table, tick: Tick) -> Plan:
    texts = sum(reading.recipe is not None for reading in plan.readings)
    vocabularies = {
        each.column: feature_search.vocabulary(
            sample, each, MOST_FEATURES // texts if each.recipe else MOST_VALUES, tick
        )
        for each in plan.readings
    }
    return replace(plan, vocabularies=vocabularies)


def _judge_fold(
    folds: Folds, fold: int, counts: Counts, plan: Plan, textbook: Plan, tick: Tick
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The fold's outcomes with shared weights alone, and with a weight for each feature.

    The weights are fitted to counts without the fold, for they could learn its labels through them.
    """
    inside = folds.fold == fold
    rows = np.flatnonzero(inside)
    table = folds.table.take(rows)
    if folds.nested:
        own = _choose(folds, ~inside, textbook, tick)
        if _features(own) != _features(plan):
            own = _with_vocabularies(own, folds.table, tick)
            counts = counting.count(folds.table, own)
        plan = own
    model, tallies = counting.build_model(counts, plan)
    rest = counting.subtract_examples(replace(counts, tallies=tallies), table, plan)
    shared, full = (
        leave_one_out.judge_rows(*fit.apply(model, tallies), table, folds.leaving[rows], tick)
        for fit in _fit(counting.model_of(rest, plan), rest.tallies, folds, ~inside, tick)
    )
    return shared, full


def _features(plan: Plan) -> list[object]:
    """Plans that agree on these have the same counts."""
    return [(reading.column, reading.recipe, reading.edges) for reading in plan.readings]


def _fit(
    model: Model, tallies: Mapping[int, Tally], folds: Folds, wanted: np.ndarray, tick: Tick
) -> tuple[Fit, Fit]:
    """Fits to the wanted rows: first the shared weights alone, then a weight for each feature."""
    rows = folds.affordable(wanted, **_WEIGHING)
    inputs = counting.read_for(folds.table.take(rows), model, tallies)
    leaving = folds.leaving[rows]
    terms = [weights.terms_of(part, tallies, inputs, leaving, tick) for part in model.parts.values()]
    objective = weights.Objective(terms, model.examples, folds.truth[rows], tick)
    shared = objective.fit_shared()
    return shared, objective.fit_all(shared)


def _accuracy(judged: pl.DataFrame) -> float:
    return int(judged["label"].eq_missing(judged["predicted"]).sum()) / judged.height


def _method(folds: Folds, judged: int) -> tuple[str, str]:
    ending = "with choices and weights tuned without it, and counts that leave out it and its copies."
    if folds.nested:
        return "cross-validation", f"In {folds.judged} folds, each example was classified {ending}"
    return "hold-out", f"Each of {judged:,} examples, drawn at random, was classified {ending}"
