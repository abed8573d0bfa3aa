import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier import bayes
from tests.bayes.cast import MIXED, ask, mixed_cells, mixed_datasets, options, textbook


def total(logs):
    return -math.inf if None in logs else sum(logs)


def assert_adds_up(calculation):
    answer = json.loads(json.dumps(calculation.to_json(explain=True), allow_nan=False))
    scores = {}
    for each in answer["calculation"]:
        scores[each["label"]] = total([each["log_prior"], *(term["log"] for term in each["terms"])])
        assert scores[each["label"]] == pytest.approx(total([each["log_score"]]))
        if exact := calculation.working(each["label"]).exact_score:
            assert math.log(exact) == pytest.approx(each["log_score"])
    if answer["status"] != "ruled_out":
        shares = {label: math.exp(score - max(scores.values())) for label, score in scores.items()}
        expected = {label: share / sum(shares.values()) for label, share in shares.items()}
        assert answer["probabilities"] == pytest.approx(expected, abs=1e-6)


@given(mixed_datasets(), options, mixed_cells)
def test_the_terms_shown_add_up_to_the_answer(dataset, options, cells):
    calculation = ask(textbook(MIXED, *dataset, **options), *cells)
    assert_adds_up(calculation)

    winner, rival = (calculation.working(label) for label in calculation.ranking[:2])
    if rival.log_score is not None:
        assert calculation.contributions()[-1].running == pytest.approx(
            winner.log_score - rival.log_score, abs=1e-6
        )
    assert sorted(i for group in calculation.groups for i in group.terms) == list(range(len(winner.terms)))
    assert "".join(span.text for span in calculation.spans(0)) == (cells[0] or "")
    assert all(group.seen <= 2 for group in calculation.rare_words)
    assert calculation.flip is None or calculation.flip.label != calculation.label


@given(mixed_datasets(), options, st.lists(mixed_cells, max_size=5))
def test_many_at_once_and_one_at_a_time_give_the_same_answers(dataset, options, inputs):
    trained, table = textbook(MIXED, *dataset, **options), bayes.Table.from_rows(MIXED, inputs)
    keys = set(bayes.needed(trained.model, table))
    words = trained.words.filter(pl.Series([row[:2] in keys for row in trained.words.iter_rows()]))
    frame = bayes.predict(trained.model, table, words, threshold=0.77, reasons=2, probabilities=True)

    for cells, row in zip(inputs, frame.iter_rows(named=True), strict=True):
        calculation = ask(trained, *cells, threshold=0.77)
        assert (row["label"], row["status"]) == (calculation.label, calculation.status)
        assert row["probabilities"] == pytest.approx(list(calculation.probabilities.values()), abs=1e-6)


@pytest.mark.slow
@settings(max_examples=30)
@given(mixed_datasets(), options)
def test_leave_one_out_equals_real_refits(dataset, options):
    rows, labels = dataset
    outcomes = textbook(MIXED, rows, labels, **options).evaluation.outcomes
    for index, outcome in enumerate(outcomes.head(-3).iter_rows(named=True)):
        stay = [i for i, row in enumerate(rows) if i != index and not (row == rows[index] and row[0])]
        refit = textbook(MIXED, [rows[i] for i in stay], [labels[i] for i in stay], **options)
        calculation = ask(refit, *rows[index])
        assert outcome["probability"] == pytest.approx(calculation.probability, abs=1e-6)
        assert outcome["predicted"] == calculation.label or calculation.status == "tie"


@pytest.mark.slow
@given(mixed_datasets(), options, st.randoms(), st.integers(0, 12))
def test_neither_order_nor_sharding_changes_the_model(dataset, options, random, cut):
    whole = textbook(MIXED, *dataset, **options)
    rows, labels = zip(*random.sample(list(zip(*dataset, strict=True)), len(dataset[0])), strict=True)
    table = bayes.Table.from_json(MIXED, [json.dumps(row) for row in rows], labels)
    plan = bayes.Plan.from_bytes(bayes.plan(table, labels, whole.model.settings).to_bytes())
    shards = [bayes.count(table.take(rows), plan).to_bytes() for rows in (slice(cut), slice(cut, None))]
    sharded = bayes.finish(bayes.merge(map(bayes.Counts.from_bytes, shards)), plan, table)

    assert sharded.model == whole.model
    assert sharded.words.equals(whole.words)
    assert sharded.top_words == whole.top_words
    assert sharded.evaluation.report["accuracy"] == whole.evaluation.report["accuracy"]


@pytest.mark.slow
@given(mixed_datasets(), mixed_cells, st.sampled_from([(1e-200, 0), (1e200, 0), (1.8, 32), (1, 1e9)]))
def test_a_columns_unit_does_not_matter(dataset, cells, unit):
    def convert(row):
        return (*row[:3], row[3] and repr(float(row[3]) * unit[0] + unit[1]))

    rows, labels = dataset
    before = ask(textbook(MIXED, rows, labels), *cells)
    after = ask(textbook(MIXED, list(map(convert, rows)), labels), *convert(cells))
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-5)


@given(st.lists(st.floats().map(repr), min_size=6, max_size=6), st.sampled_from([0, 1e-300, 1e100]), options)
def test_no_answer_holds_nan_or_infinity(numbers, alpha, options):
    rows = [(f"w{index % 2}", None, None, number) for index, number in enumerate(numbers)]
    trained = textbook(MIXED, rows[:5], list("ppqqr"), **{**options, "alpha": alpha})
    frame = bayes.predict(trained.model, bayes.Table.from_rows(MIXED, rows), trained.words, reasons=1)

    json.dumps([ask(trained, *rows[5]).to_json(True), trained.evaluation.report], allow_nan=False)
    stored = json.loads(json.dumps(trained.model.to_json(), allow_nan=False))
    assert bayes.check_model(stored, trained.words) == trained.model
    assert np.isfinite(frame["probability"].to_numpy()).all()
