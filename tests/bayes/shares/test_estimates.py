import numpy as np
import pytest

from classifier.bayes import shares
from tests.bayes.shares import cast
from tests.bayes.shares.cast import figures


@pytest.mark.parametrize("checks", [0, 60])
def test_margins_hold_and_the_error_is_below_countings(random, several, checks):
    held, errors, countings, margins = [], [], [], []
    for _ in range(30):
        probabilities, truth = cast.texts(random, 600, random.dirichlet(np.ones(3)), several)
        whole = cast.estimate(cast.record(random, several=several), probabilities, truth, checks).whole
        held.append(cast.holds(whole, truth))
        errors.append(abs(figures(whole) - truth.mean(axis=0)))
        countings.append(abs(figures(whole, "counted") - truth.mean(axis=0)))
        margins.append(figures(whole, "margin"))
    assert np.mean(held) >= 0.92
    assert np.mean(errors) < (0.85 if several else 0.6) * np.mean(countings)
    assert np.mean(margins) < 6 * np.mean(errors)


def test_the_working_adds_up_in_the_whole_and_in_every_group(random, several):
    probabilities, truth = cast.texts(random, 300, several=several)
    model = cast.record(random, several=several)
    result = cast.estimate(model, probabilities, truth, 40, random.integers(4, size=300))
    for group in (result.whole, *result.groups):
        assert several or figures(group).sum() == pytest.approx(1)
        for each in group.shares:
            assert each.counted == pytest.approx((each.by_people + each.by_model) / group.texts)
            assert each.share == pytest.approx(each.counted + each.prior_correction + each.check_correction)
            assert 0 <= each.low <= each.share <= each.high <= 1


def test_peoples_labels_count_as_they_are_with_no_margin(random, several):
    probabilities, truth = cast.texts(random, 50, several=several)
    model = cast.record(random, several=several)
    sums = shares.summarise(model, probabilities * np.nan, cast.answers(truth, 50, several))
    whole = shares.estimate(model, sums).whole
    assert whole.basis == "people"
    assert figures(whole) == pytest.approx(truth.mean(axis=0))
    assert not figures(whole, "margin").any()


def test_more_checks_narrow_the_margin(random):
    model, (probabilities, truth) = cast.record(random, held_out=30), cast.texts(random, 2000)
    margins = [
        cast.estimate(model, probabilities, truth, size).whole.shares[0].margin for size in (0, 100, 600)
    ]
    assert margins[0] > margins[1] > margins[2]


def test_checks_overrule_a_model_that_is_far_worse_than_its_held_out_examples_said(random):
    probabilities, truth = cast.texts(random, 2000)
    whole = cast.estimate(cast.record(random, 3000), probabilities[:, ::-1], truth, checks=200).whole
    assert whole.shares[0].counted < 0.25
    assert cast.holds(whole, truth).all()


def test_a_model_with_no_held_out_examples_gives_no_margin_until_there_are_checks(random):
    model = cast.record(random, held_out=0, is_calibrated=False)
    probabilities, truth = cast.texts(random, 500)
    unchecked = cast.estimate(model, probabilities, truth)
    assert (unchecked.probabilities, unchecked.whole.basis) == ("counted", "none")
    assert figures(unchecked.whole) == pytest.approx(figures(unchecked.whole, "counted"))
    assert {each.margin for each in unchecked.whole.shares} == {None}
    checked = cast.estimate(model, probabilities, truth, checks=100).whole
    assert checked.basis == "checks"
    assert cast.holds(checked, truth).all()


def test_a_small_group_is_drawn_towards_the_whole_and_says_that_it_is_too_small(random):
    model = cast.record(random)
    probabilities = np.vstack([cast.texts(random, 500)[0], np.tile([0.3, 0.3, 0.4], (5, 1))])
    sums = shares.summarise(model, probabilities, groups=np.repeat([0, 1], [500, 5]), group_count=3)
    large, small, empty = shares.estimate(model, sums).groups
    assert [group.is_too_small for group in (large, small, empty)] == [False, True, True]
    assert small.shares[2].counted == 1
    assert small.shares[2].share < 0.2
    assert not figures(empty).any()


def test_the_whole_is_the_same_however_it_is_grouped(random, several):
    model, texts = cast.record(random, several=several), cast.texts(random, 400, several=several)
    grouped = cast.estimate(model, *texts, 30, random.integers(7, size=400))
    assert figures(grouped.whole) == pytest.approx(figures(cast.estimate(model, *texts, 30).whole), abs=0.002)


def test_a_label_that_only_people_gave_is_counted_and_has_no_margin(random, several):
    model, (probabilities, _) = cast.record(random, several=several), cast.texts(random, 100, several=several)
    given = [["new"] if several else "new"] * 10 + [None] * 90
    new = shares.estimate(model, shares.summarise(model, probabilities, given)).whole.shares[-1]
    assert (new.label, new.share, new.margin) == ("new", pytest.approx(0.1), None)


def test_texts_with_no_answer_are_kept_and_no_texts_at_all_are_no_error(random, several):
    model = cast.record(random, several=several)
    whole = shares.estimate(model, shares.summarise(model, np.full((30, 3), np.nan))).whole
    assert whole.texts == 30
    assert figures(whole) == pytest.approx(model.priors)
    assert not whole.shares[0].by_model
    assert shares.estimate(model, shares.summarise(model, np.zeros((0, 3)), [])).whole.is_too_small


def test_margins_allow_for_texts_that_are_in_the_wrong_uncertain_group(random):
    model = cast.record(random, 3000)
    themes, true_themes = cast.texts(random, 3000, (0.5, 0.3, 0.2))
    (calm, calm_truth), (cross, cross_truth) = (
        cast.texts(random, 3000, mix) for mix in (cast.SKEWED, (0, 0, 1))
    )
    is_cross = true_themes[:, 2:]
    moods, true_moods = np.where(is_cross, cross, calm), np.where(is_cross, cross_truth, calm_truth)
    labels, groups = shares.memberships(model, themes)
    sums = shares.summarise(model, moods, groups=groups)
    result = shares.estimate(model, sums, whole=shares.summarise(model, moods)[0])
    assert labels == cast.LABELS
    for group, members in zip(result.groups, true_themes.T, strict=True):
        assert cast.holds(group, true_moods[members]).all()


def test_answers_of_the_wrong_length_are_refused(random):
    with pytest.raises(ValueError, match="each row"):
        shares.summarise(cast.record(random), cast.texts(random, 5)[0], ["a"])


def test_a_label_with_one_example_does_not_run_away_with_the_texts():
    """The model gives every text a little more of "c" than its prior, which EM alone would feed on."""
    truth = np.eye(3)[[0] * 50 + [1] * 49 + [2]]
    answers = np.array([[0.96, 0.01, 0.03], [0.01, 0.96, 0.03]])
    held_out = answers[truth[:, 1].astype(int)]
    model = shares.ModelRecord(cast.LABELS, None, truth.mean(axis=0), held_out, truth, is_calibrated=True)
    result = shares.estimate(model, shares.summarise(model, np.tile(answers, (500, 1))))
    rare = result.whole.shares[2]
    assert rare.prior < 0.08
    assert rare.share < 0.2
