"""Training again on some examples, to judge the result on others."""

import polars as pl

from classifier.bayes import counts, evaluation, formulas
from classifier.bayes.batch import scoring
from classifier.bayes.counts import Plan
from classifier.bayes.progress import Tick
from classifier.bayes.table import Table
from classifier.bayes.tuned.fitting import Fitter
from classifier.bayes.tuned.folds import Folds


def judge_retrained(plan: Plan, training: Table, test: Table, tick: Tick) -> pl.DataFrame:
    """The test rows' outcomes under counts, and weights if the plan has any, from `training` alone."""
    counted = counts.count(training, plan)
    if plan.tuned:
        folds = Folds.from_sample(training, plan.labels, plan.cuts_mail)
        model, tallies = Fitter.from_counts(folds, plan, counted, tick).fit_whole()
    else:
        model, tallies = counts.build_model(counted, plan)
    frames = []
    for rows in test.pieces(plan.readings, len(plan.labels)):
        tick()
        piece = test.take(rows)
        known = counts.drop_unused_words(tallies, counts.read_for(piece, model, tallies))
        scores, informed = scoring.score(model, *known, len(piece))
        frames.append(evaluation.judge(model, piece, scores, formulas.decide(scores, informed)))
    return pl.concat(frames)
