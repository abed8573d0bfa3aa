"""Tuned on a handful of examples, and where Textbook would do better."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from classifier import bayes
from classifier.bayes.tuned import folds, tuning, weights
from classifier.columns import Column
from tests.bayes.cast import TEXT, messages, textbook

FRESH = bayes.Table.from_rows(TEXT, *messages(600, seed=99))


def tune(rows, labels, columns=TEXT):
    return bayes.train(bayes.Table.from_rows(columns, rows, labels), bayes.Settings())


def fresh_accuracy(trained):
    return bayes.evaluate(trained.model, FRESH, trained.words).report["accuracy"]


@pytest.fixture(scope="module")
def small():
    return [tune(*messages(30, seed)) for seed in range(4)]


def test_ten_examples_a_label_are_tuned_and_far_ahead_of_textbook(small):
    plain = [textbook(TEXT, *messages(30, seed)) for seed in range(4)]

    assert all(trained.model.weighted for trained in small)
    assert np.mean([*map(fresh_accuracy, small)]) > np.mean([*map(fresh_accuracy, plain)]) + 0.15
    assert "usually help" in small[0].model.notes[0]


def test_its_estimate_of_itself_is_near_its_accuracy(small):
    estimates = [trained.evaluation.report["accuracy"] for trained in small]
    assert np.mean(estimates) == pytest.approx(np.mean([*map(fresh_accuracy, small)]), abs=0.1)


def test_few_examples_hold_a_texts_shared_weights_together(monkeypatch):
    fit_shared = weights.Objective.fit_shared
    fits = []

    def recorded(objective):
        fits.append(fit_shared(objective))
        return fits[-1]

    monkeypatch.setattr(weights.Objective, "fit_shared", recorded)
    tune(*messages(30))
    held = fits[0].shared.std()
    fits.clear()
    monkeypatch.setattr(weights, "FEW_EXAMPLES", 1)
    tune(*messages(30))

    assert held < fits[0].shared.std() / 3


def test_texts_give_the_same_features_just_under_and_over_a_hundred_examples():
    rows, labels = messages(101)
    under, over = (tune(rows[:size], labels[:size]).model.vocabulary for size in (99, 101))
    assert under == pytest.approx(over, rel=0.05)


def test_under_three_examples_a_label_stay_textbook():
    rows, _ = messages(29)
    assert not tune(rows, [f"label {index % 10}" for index in range(29)]).model.weighted


def test_a_weak_model_accuses_nobody(small):
    for trained in small:
        report = trained.evaluation.report
        assert report["accuracy"] < 1
        assert not bayes.can_accuse(report)
        assert report["suspects"] == []


@pytest.fixture
def bad_tuning(monkeypatch):
    """Makes every fit give the last label a bias that nothing can overcome."""
    apply = weights.Fit.apply
    monkeypatch.setattr(folds, "NESTED_EXAMPLES", 0)
    monkeypatch.setattr(
        weights.Fit, "apply", lambda fit, *given: apply(replace(fit, biases=np.array([0, 500.0])), *given)
    )
    labels = ["no", "yes"] * 60
    return [[label] for label in labels], labels, [Column("answer", "category")]


def test_where_textbook_is_clearly_better_it_is_used_and_the_notes_say_so(bad_tuning):
    rows, labels, columns = bad_tuning
    trained = tune(rows, labels, columns)

    assert trained.words.equals(textbook(columns, rows, labels).words)
    assert trained.evaluation.report["accuracy"] == 1
    assert "(Textbook 100.0%, Tuned 50.0%). So this version uses Textbook" in trained.model.notes[0]


def test_falling_back_from_a_sample_counts_the_whole_dataset_again(bad_tuning):
    rows, labels, columns = bad_tuning
    whole = bayes.Table.from_rows(columns, rows, labels)
    sample = whole.take(slice(80))
    plan = bayes.plan(sample, labels, bayes.Settings())
    trained = bayes.finish(
        bayes.count(whole, plan), plan, sample, recount=lambda plan: bayes.count(whole, plan)
    )

    assert not trained.model.weighted
    assert trained.model.examples == (60, 60)


def test_a_category_keeps_every_value_even_those_outside_the_sample(monkeypatch):
    monkeypatch.setattr(folds, "NESTED_EXAMPLES", 0)
    random = Random(0)
    labels = random.choices("ab", k=60_000) * 2
    whole = bayes.Table.from_rows([Column("who", "category")], [[f"c{i}"] for i in range(60_000)] * 2, labels)
    sample = whole.take(slice(2_000))
    plan = bayes.plan(sample, "ab", bayes.Settings())
    trained = bayes.finish(bayes.count(whole, plan), plan, sample)

    assert trained.model.weighted
    assert trained.model.vocabulary == 60_000
    assert trained.evaluation.report["accuracy"] == 1


def test_the_notes_say_when_a_text_has_more_features_than_are_kept(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_FEATURES", 50)
    assert "“text” keeps its 50 commonest features." in " ".join(tune(*messages(30)).model.notes)
