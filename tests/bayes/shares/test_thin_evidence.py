"""Models whose held-out examples are few, or show that they cannot be trusted."""

import json
import zlib

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

from classifier import bayes
from classifier.bayes import shares
from classifier.bayes.shares import calibration
from classifier.columns import Column
from tests.bayes.shares import cast
from tests.bayes.shares.cast import figures


def test_the_ranges_of_many_labels_allow_for_those_that_the_model_hardly_ever_gives(random):
    labels, overlooked = 48, 16

    def answered(places):
        truth = np.eye(labels)[places]
        scores = random.normal(6 * truth)
        scores[:, :overlooked] -= 9
        return softmax(scores, axis=1), truth

    held_out = answered(np.repeat(np.arange(labels), 6))
    names = tuple(map(str, range(labels)))
    model = shares.ModelRecord(names, None, np.full(labels, 1 / labels), *held_out, is_calibrated=True)
    probabilities, truth = answered(random.integers(labels, size=2000))
    whole = shares.estimate(model, shares.summarise(model, probabilities)).whole
    assert figures(whole, "counted")[:overlooked].max() < 0.002
    assert cast.holds(whole, truth)[:overlooked].all()
    assert figures(whole, "high")[:overlooked].max() < 0.1


def test_the_fewer_the_held_out_examples_the_nearer_the_share_is_to_counting(random):
    probabilities, truth = cast.texts(random, 2000)
    thin, thick = (cast.estimate(cast.record(random, size), probabilities, truth).whole for size in (18, 900))
    assert 0 < thin.shares[0].prior_correction < 0.75 * thick.shares[0].prior_correction


@pytest.mark.parametrize("preset", ["textbook", "tuned"])
def test_a_model_that_was_nearly_always_wrong_is_only_counted_and_its_range_rules_nothing_out(preset):
    texts = [["good film"], ["good fun"], ["bad film"], ["bad plot"]] * 10
    examples = bayes.Table.from_rows([Column("text", "text")], texts, ["good", "good", "bad", "bad"] * 10)
    trained = bayes.train(examples, bayes.Settings(preset), assess=False)
    outcomes = trained.evaluation.outcomes
    other = pl.col("label").replace({"good": "bad", "bad": "good"})
    wrong = outcomes.with_columns(
        predicted=pl.when(pl.int_range(pl.len()) > 1).then(other).otherwise("label")
    )
    model = shares.record_of(trained.model, wrong)
    result = shares.estimate(
        model, shares.summarise(model, np.repeat([[0.9, 0.1], [0.1, 0.9]], [20, 180], 0))
    )
    assert result.probabilities == "counted"
    assert figures(result.whole) == pytest.approx([0.1, 0.9])
    assert {(each.low, each.high) for each in result.whole.shares} == {(0, 1)}


def test_calibration_never_gives_a_text_to_the_other_of_two_labels():
    doubting = calibration.Calibration(slopes=np.array([1.0]), offsets=np.array([-1.0]))
    unsure, sure = doubting.of_winners(np.array([[0.6, 0.4], [0.999, 0.001]]))
    assert unsure == pytest.approx([0.5, 0.5])
    assert sure[0] > 0.8


def test_sums_that_were_stored_without_a_count_of_unanswered_texts_still_open(random):
    sums = shares.summarise(cast.record(random), cast.texts(random, 30)[0])[0]
    heading, _, numbers = zlib.decompress(sums.to_bytes()).partition(b"\n")
    older = {name: value for name, value in json.loads(heading).items() if name != "unanswered"}
    opened = shares.Sums.from_bytes(zlib.compress(json.dumps(older).encode() + b"\n" + numbers))
    assert (opened.texts, opened.unanswered) == (30, 0)
