import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from classifier import bayes
from classifier.bayes import copies, counts, leave_one_out
from classifier.bayes.tuned import folds, tuning
from classifier.bayes.tuned.linear_scores import Linear
from classifier.columns import Column
from tests.bayes.cast import MIXED, TEXT, ask, messages, textbook
from tests.bayes.test_properties import assert_adds_up

ROWS, LABELS = messages(300)
FRESH = messages(600, seed=1)


def tune(rows=ROWS, labels=LABELS, columns=MIXED, **settings):
    return bayes.train(bayes.Table.from_rows(columns, rows, labels), bayes.Settings(**settings))


def fresh_report(trained):
    return bayes.evaluate(trained.model, bayes.Table.from_rows(MIXED, *FRESH), trained.words).report


@pytest.fixture(scope="module")
def tuned():
    return tune()


@pytest.fixture
def hold_out(monkeypatch):
    """Makes a small dataset take the path of a large one."""
    monkeypatch.setattr(folds, "NESTED_EXAMPLES", 0)


def test_tuned_beats_textbook_on_fresh_examples_and_says_what_it_chose(tuned):
    report, notes = fresh_report(tuned), " ".join(tuned.model.notes)

    assert report["accuracy"] > fresh_report(textbook(MIXED, ROWS, LABELS))["accuracy"] + 0.05
    assert report["calibration_error"] < 0.06
    assert tuned.evaluation.report["accuracy"] == pytest.approx(report["accuracy"], abs=0.06)
    assert "Parts of words" in notes
    assert "Ranges in place of a bell curve for “seats”" in notes


@pytest.mark.slow
@pytest.mark.parametrize("nested", [True, False])
def test_on_random_labels_tuned_does_not_claim_to_beat_chance(nested, monkeypatch):
    monkeypatch.setattr(folds, "NESTED_EXAMPLES", 1000 * nested)
    report = tune(FRESH[0], Random(0).choices("ab", k=600)).evaluation.report

    assert report["method"] == ("cross-validation" if nested else "hold-out")
    assert report["accuracy"] < 0.57
    assert report["log_loss"] > 0.68


@pytest.mark.parametrize("event_model", bayes.EVENT_MODELS)
def test_a_tuned_calculation_adds_up_and_equals_the_answer_for_a_file(event_model, hold_out):
    trained = tune(event_model=event_model, alpha=0.5, priors="uniform")
    rows = [*FRESH[0][:10], ["crashing", None, None, "lots"], [None] * 4]
    answers = bayes.predict(
        trained.model, bayes.Table.from_rows(MIXED, rows), trained.words, reasons=3, probabilities=True
    )

    assert (trained.model.event_model, trained.model.alpha) == (event_model, 0.5)
    assert bayes.check_model(json.loads(json.dumps(trained.model.to_json())), trained.words) == trained.model
    for cells, answer in zip(rows, answers.iter_rows(named=True), strict=True):
        calculation = ask(trained, *cells)
        assert list(calculation.probabilities.values()) == pytest.approx(answer["probabilities"], abs=1e-9)
        assert_adds_up(calculation)
        assert_adds_up(ask(trained, *cells, alpha=0, struck={"word1"}))


def test_parts_of_words_are_grouped_under_their_word(tuned):
    calculation = ask(tuned, "crashing", None, None, None)
    group, terms = calculation.groups[0], calculation.working("bug").terms

    assert (group.word, group.favours, group.seen) == ("crashing", "bug", 0)
    assert {"cr…", "cras…", "…ash…"} <= {terms[i].feature for i in group.terms}
    assert calculation.ignored[0].reason == "not in the training data, though parts of it are"


def test_striking_out_a_tuned_flip_changes_the_verdict(tuned):
    flips = [(cells, flip) for cells in FRESH[0][:20] if (flip := ask(tuned, *cells).flip)]
    assert len(flips) > 10
    for cells, flip in flips:
        struck = ask(tuned, *cells, struck={group.key for group in flip.groups})
        assert struck.label == flip.label != ask(tuned, *cells).label


def test_neither_order_nor_sharding_changes_a_tuned_model(hold_out):
    whole, table = tune(), bayes.Table.from_rows(MIXED, ROWS[::-1], LABELS[::-1])
    plan = bayes.Plan.from_bytes(bayes.plan(table, LABELS, bayes.Settings()).to_bytes())
    shards = (bayes.count(table.take(rows), plan) for rows in (slice(70), slice(70, None)))
    sharded = bayes.finish(bayes.merge(shards), plan, table)

    assert sharded.model == whole.model
    assert sharded.words.equals(whole.words)


def test_a_large_dataset_is_tuned_on_a_sample_with_a_bounded_vocabulary(hold_out, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_FEATURES", 150)
    rows, labels = ROWS + FRESH[0], [*LABELS, *FRESH[1][:-1], "not in the sample"]
    table = bayes.Table.from_rows(MIXED, rows, labels)
    plan = bayes.plan(table.take(slice(300)), labels, bayes.Settings())
    trained = bayes.finish(bayes.count(table, plan), plan, table.take(slice(300)))

    assert sum(trained.model.examples) == 900
    assert trained.model.counted[0].size == 150
    assert trained.evaluation.report["accuracy"] > 0.7


def test_empty_and_constant_columns_and_a_lone_example_do_not_upset_tuning():
    columns = [*TEXT, Column("c", "category"), Column("same", "number"), Column("x", "number")]
    rows = [[None, None, "7", str(index % 2 * 1e300 + index)] for index in range(120)]
    trained = tune(rows, [*["a", "b"] * 59, "a", "lone"], columns)

    assert ask(trained, "new", "new", "8", "1e300").label == "b"
    json.dumps([trained.model.to_json(), trained.evaluation.report], allow_nan=False)


@pytest.mark.parametrize(("size", "alpha", "reason"), [(19, None, "too few examples"), (300, 0, "α above 0")])
def test_where_it_cannot_tune_it_uses_textbook_and_says_so(size, alpha, reason):
    trained = tune(ROWS[:size], LABELS[:size], alpha=alpha)
    assert trained.words.equals(textbook(MIXED, ROWS[:size], LABELS[:size]).words)
    assert reason in trained.model.notes[0]


def test_raising_from_progress_cancels_training():
    def cancel(step, done, total):
        assert 0 <= done <= total
        if step == "Evaluating":
            raise InterruptedError

    with pytest.raises(InterruptedError):
        bayes.train(bayes.Table.from_rows(MIXED, ROWS, LABELS), bayes.Settings(), cancel)


@pytest.mark.parametrize("event_model", ["multinomial", "complement"])
def test_the_scores_that_weights_are_fitted_to_are_the_leave_one_out_scores(event_model):
    table = bayes.Table.from_rows(TEXT, ROWS[:30] + ROWS[:4], LABELS[:32] + LABELS[2:4])
    plan = bayes.plan(table, LABELS, bayes.Settings("textbook", event_model=event_model))
    model, tallies = counts.build_model(bayes.count(table, plan), plan)
    part = replace(model.counted[0], reading=replace(plan.readings[0], damping=0.5))
    found, random = counts.read_for(table, model, tallies)[0], np.random.default_rng(0)
    leaving = leave_one_out.leaving_counts(copies.copy_groups(table), counts.truth_of(table, plan), 3)
    weights, residuals = random.normal(size=part.size), random.normal(size=(34, 3))

    linear = Linear.from_counts(part, tallies[0], found, leaving)
    scores = linear.scores(weights[linear.words])
    exact, _ = leave_one_out.counted_scores(part, replace(tallies[0], weights=weights), found, leaving)
    assert scores - scores[:, :1] == pytest.approx(exact - exact[:, :1], abs=1e-4)
    assert linear.gradient(residuals) @ weights[linear.words] == pytest.approx(
        (scores * residuals).sum(), abs=1e-3
    )


@pytest.mark.slow
def test_ranges_do_not_win_by_luck_over_true_bell_curves():
    random, columns = np.random.default_rng(0), [Column(f"x{index}", "number") for index in range(20)]
    labels = random.integers(2, size=120)
    rows = (random.normal(size=(120, 20)) + 0.4 * labels[:, None]).astype(str).tolist()
    assert len(tune(rows, labels.astype(str).tolist(), columns).model.gaussians) >= 17
