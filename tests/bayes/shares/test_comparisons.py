from dataclasses import replace

import numpy as np

from classifier.bayes import shares
from tests.bayes.shares import cast

RISEN = (0.55, 0.25, 0.2)


def months(random, model, mixes, size=200):
    return [shares.summarise(model, cast.texts(random, size, mix, model.several)[0])[0] for mix in mixes]


def test_steady_shares_seldom_rise_or_differ(random, several):
    model = cast.record(random, several=several)
    results = [shares.estimate(model, months(random, model, [cast.SKEWED] * 4)) for _ in range(30)]
    assert sum(bool(shares.changes(each)) for each in results) <= 3
    assert sum(bool(shares.differences(each)) for each in results) <= 3


def test_a_rise_in_the_last_period_is_found_and_undated_texts_are_left_out(random, several):
    model = cast.record(random, several=several)
    result = shares.estimate(model, months(random, model, [*[cast.SKEWED] * 5, RISEN, (0, 1, 0)], size=600))
    found = {each.label: each for each in shares.changes(result, periods=range(6))}
    assert found.keys() == {"a", "c"}
    assert (found["c"].is_higher, found["a"].is_higher) == (True, False)
    assert (found["c"].groups, found["c"].others, found["c"].comparisons) == ((5,), (0, 1, 2, 3, 4), 6)


def test_the_group_that_differs_comes_first(random):
    model = cast.record(random)
    result = shares.estimate(model, months(random, model, [cast.SKEWED, RISEN, cast.SKEWED], size=600))
    first = shares.differences(result)[0]
    assert (first.label, first.groups, first.is_higher) == ("c", (1,), True)


def test_one_period_or_tiny_ones_show_no_change(random):
    model = cast.record(random)
    for sums in (months(random, model, [RISEN]), months(random, model, [(1, 0, 0), (0, 0, 1)], size=15)):
        result = shares.estimate(model, sums)
        assert shares.changes(result) == shares.differences(result) == []


def test_a_label_that_an_older_version_lacked_has_not_risen(random):
    model = cast.record(random)
    older = replace(model, columns=("a", "b", "b"), priors=np.array([1 / 3, 2 / 3]))
    result = shares.estimate(model, months(random, older, [RISEN], 600) + months(random, model, [RISEN], 600))
    assert shares.changes(result) == []


def test_a_models_bias_is_no_change_from_a_month_that_people_labelled(random):
    model = cast.record(random, held_out=0, is_calibrated=False)
    probabilities, truth = cast.texts(random, 6000)
    sums = shares.summarise(model, probabilities, cast.answers(truth, 3000), groups=np.repeat([0, 1], 3000))
    result = shares.estimate(model, sums)
    assert result.groups[1].shares[2].share > 1.5 * result.groups[0].shares[2].share
    assert shares.changes(result) == []
