from dataclasses import replace

import numpy as np
import pytest

from classifier.bayes import shares
from classifier.bayes.shares import priors
from tests.bayes.shares import cast
from tests.bayes.shares.cast import figures


def test_stored_days_add_up_to_what_their_texts_gave(random, several):
    model, (probabilities, truth) = (
        cast.record(random, several=several),
        cast.texts(random, 900, several=several),
    )
    given, checked = cast.answers(truth, 50, several), np.arange(900) < 50
    days = shares.summarise(model, probabilities, given, checked, random.integers(30, size=900))
    month = shares.combine([shares.Sums.from_bytes(day.to_bytes()) for day in days])
    stored, direct = (
        shares.estimate(model, [month]).whole,
        cast.estimate(model, probabilities, truth, 50).whole,
    )
    assert (stored.texts, stored.checks) == (900, 50)
    for name in ("share", "low", "high"):
        assert figures(stored, name) == pytest.approx(figures(direct, name), abs=0.002)


def test_sums_do_not_grow_with_the_texts(random, several):
    sums = shares.summarise(
        cast.record(random, several=several), cast.texts(random, 20_000, several=several)[0]
    )
    assert len(sums[0].to_bytes()) < 1_000


def test_pooling_gives_the_prior_that_the_texts_themselves_do(random, several):
    model, (probabilities, _) = (
        cast.record(random, several=several),
        cast.texts(random, 2000, several=several),
    )
    sums = shares.summarise(model, probabilities)[0]
    pooled, exact = (
        priors.re_estimate(*rows, model.priors, several, model.priors, pull=0)
        for rows in ((sums.pools, sums.pool_sizes), (probabilities, np.ones((2000, 1))))
    )
    assert pooled == pytest.approx(exact, abs=0.003)


def test_days_that_versions_with_other_priors_answered_agree(random):
    model, (probabilities, _) = cast.record(random), cast.texts(random, 2000)
    older = replace(model, priors=np.array([0.1, 0.3, 0.6]))
    as_older = priors.reweigh(probabilities, model.priors, older.priors, several=False)
    days = shares.summarise(older, as_older) + shares.summarise(model, probabilities)
    before, after = shares.estimate(model, days).groups
    assert figures(before) == pytest.approx(figures(after), abs=0.02)


def test_merged_labels_have_the_sum_of_their_shares(random):
    model = cast.record(random)
    sums = shares.summarise(model, cast.texts(random, 500)[0])[0]
    merged = sums.renamed({"a": "z", "b": "z"})
    assert merged.labels == ("z", "c")
    assert merged.by_model[0] == sums.by_model[:2].sum()
    assert merged.pools.sum(axis=1) == pytest.approx(1)


def test_merging_two_of_several_labels_leaves_no_margin_as_their_overlap_is_lost(random):
    model = cast.record(random, several=True)
    sums = shares.summarise(model, cast.texts(random, 500, several=True)[0])[0]
    a, _, c = shares.estimate(model, [sums.renamed({"b": "a"})]).whole.shares
    assert a.share > 0.6
    assert a.margin is None
    assert c.margin > 0
