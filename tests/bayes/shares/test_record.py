import numpy as np
import pytest
from scipy.special import expit, logit

from classifier import bayes
from classifier.bayes import shares
from classifier.bayes.shares import calibration
from classifier.columns import Column
from tests.bayes.shares import cast

TEXTBOOK = bayes.Settings("textbook")
TEXTS = [["good film"], ["good fun"], ["bad film"], ["bad plot"], ["dull plot"], ["dull fun"]]
LABELS = ["good", "good", "bad", "bad", "dull", "dull"]


def table(labels):
    return bayes.Table.from_rows([Column("text", "text")], TEXTS, labels)


@pytest.fixture(scope="module")
def trained():
    return bayes.train(table(LABELS), TEXTBOOK, assess=False)


def estimate(record, answers):
    return shares.estimate(record, shares.summarise(record, answers["probabilities"].to_numpy()))


def test_textbook_is_recalibrated_on_its_held_out_examples_or_else_only_counted():
    texts = [["good film"], ["good fun"], ["bad plot"], ["bad cast"], ["dull end"], ["dull song"]]
    examples = bayes.Table.from_rows([Column("text", "text")], texts, LABELS)
    trained = bayes.train(examples, TEXTBOOK, assess=False)
    answers = bayes.predict(trained.model, table(LABELS), trained.words, probabilities=True)
    judged = estimate(shares.record_of(trained.model, trained.evaluation.outcomes), answers)
    assert (judged.probabilities, judged.held_out, judged.whole.basis) == ("recalibrated", 6, "held_out")
    uploaded = estimate(shares.record_of(trained.model), answers)
    assert (uploaded.probabilities, uploaded.whole.basis) == ("counted", "none")


def test_labels_that_were_merged_since_training_are_one(trained):
    answers = bayes.predict(trained.model, table(LABELS), trained.words, probabilities=True)
    record = shares.record_of(trained.model, trained.evaluation.outcomes, names={"dull": "bad"})
    result = estimate(record, answers)
    assert result.labels == ("bad", "good")
    assert cast.figures(result.whole, "by_model").tolist() == [4, 2]


def test_several_labels_are_read_from_each_labels_outcomes():
    examples = table([["good", "film"], ["good"], ["film"], [], [], []])
    trained = bayes.several.train(examples, TEXTBOOK)
    record = shares.record_of(trained.model, {name: each.outcomes for name, each in trained.by_label.items()})
    assert sorted(record.truth.tolist()) == [[0, 0], [0, 0], [0, 0], [0, 1], [1, 0], [1, 1]]
    result = estimate(
        record, bayes.several.predict(trained.model, examples, trained.words, probabilities=True)
    )
    assert all(each.low < 1 / 3 < each.high for each in result.whole.shares)


def test_calibration_undoes_overconfidence(random):
    right, truth = cast.texts(random, 2000, several=True)
    sure = expit(5 * logit(right))
    calibrated = calibration.Calibration.fit(sure, truth).of_each(sure)
    assert ((calibrated - truth) ** 2).mean() < 0.85 * ((sure - truth) ** 2).mean()
    assert calibrated.mean(axis=0) == pytest.approx(truth.mean(axis=0), abs=0.01)


def test_a_label_that_the_model_favours_is_taken_to_have_a_higher_prior(random):
    thirds = np.full(3, 1 / 3)
    fair, truth = cast.texts(random, 1500, thirds)
    favouring = fair * [6, 1, 1] / (fair @ [6, 1, 1])[:, None]
    assert calibration.favoured(fair, truth, thirds) == pytest.approx(thirds, abs=0.03)
    assert calibration.favoured(favouring, truth, thirds)[0] > 0.5
