import json
from dataclasses import replace
from unittest.mock import Mock

import polars as pl
import pytest
from scipy import special

from classifier import bayes
from classifier.bayes import several
from classifier.errors import Refusal
from tests.bayes.cast import MIXED
from tests.bayes.several.cast import ODD_INPUTS, SETTINGS, document, survey, trained_as
from tests.support.encoders import Toy, using

INPUTS = [*survey(4, seed=1)[0], *ODD_INPUTS, ["parcel refund rude late", None, "firm", "55"]]
TABLE = bayes.Table.from_rows(MIXED, INPUTS)
every_model = pytest.mark.parametrize("name", SETTINGS)


@pytest.fixture(autouse=True)
def toy():
    with using(Toy()) as source:
        yield source


def ask(trained, cells, threshold=0.0):
    return several.answer(trained.model, cells, trained.lookup, threshold)


@every_model
def test_each_labels_own_calculation_gives_the_probability_and_verdict_of_the_whole_answer(name):
    trained = trained_as(name)
    lookup = trained.lookup
    for cells in INPUTS:
        answer = ask(trained, cells)
        for label in trained.model.labels:
            own = trained.model.of_label(label)
            calculation = bayes.calculate(own, cells, several.lookup_of_label(trained.model, lookup, label))
            assert calculation.probabilities[label] == pytest.approx(answer.probabilities[label], abs=1e-9)
            assert (calculation.label == label) == (label in answer.labels)
        assert calculation.ignored == answer.ignored


@every_model
def test_one_input_a_batch_and_a_table_get_the_same_answers(name):
    trained = trained_as(name)
    model, words = trained.model, trained.words
    batch = several.answer_all(model, INPUTS, lambda column, _: several.tally_of(model, words, column), 0.8)
    frame = several.predict(model, TABLE, words, 0.8, probabilities=True, familiar=True)
    for cells, in_batch, in_frame in zip(INPUTS, batch, frame.to_dicts(), strict=True):
        alone = ask(trained, cells, 0.8).to_json()
        alone |= {key: pytest.approx(alone[key]) for key in ("confidence", "probabilities")}
        in_frame["probabilities"] = dict(zip(model.labels, in_frame["probabilities"], strict=True))
        assert in_batch == alone
        assert {**in_frame, "ignored": alone["ignored"]} == alone


@pytest.mark.parametrize("name", ["textbook", "meaning"])
def test_a_tables_reasons_are_those_of_each_labels_own_model(name):
    trained = trained_as(name)
    model = trained.model
    frame = several.predict(model, TABLE, trained.words, reasons=2)
    for label in ["delay", "big"]:
        words = several.words_of_label(model, trained.words, label)
        own = bayes.predict(model.of_label(label), TABLE, words, reasons=2)
        expected = [row["reasons"] if row["label"] == label else None for row in own.to_dicts()]
        pairs = frame.select("labels", "reasons").iter_rows()
        assert [dict(zip(*pair, strict=True)).get(label) for pair in pairs] == expected
        assert any(expected)


@every_model
def test_a_downloaded_model_gives_the_same_answers_and_working(name, tmp_path):
    trained = trained_as(name)
    file = tmp_path / "themes.json"
    file.write_text(json.dumps(document(trained)))
    loaded = bayes.load(file)
    answer = loaded.classify({"text": "late refund", "plan": "firm", "seats": 7}, explain=True)
    expected = ask(trained, ["late refund", None, "firm", "7"]).to_json(explain=True)
    assert loaded.model == trained.model
    assert json.loads(json.dumps(answer, allow_nan=False)) == {"model": "themes", "version": None, **expected}


def test_a_label_that_the_version_lacks_is_refused():
    with pytest.raises(Refusal, match="no label “other”"):
        trained_as("textbook").model.of_label("other")


def test_a_label_applies_from_its_own_threshold_and_a_flip_crosses_that():
    trained = trained_as("tuned")
    cells = ["late parcel worda wordb", None, "free", "3"]
    chance = ask(trained, cells).probabilities["delay"]

    def held_to(threshold):
        thresholds = (threshold,) * len(trained.model.labels)
        model = replace(trained.model, several=replace(trained.model.several, thresholds=thresholds))
        return several.answer(model, cells, trained.lookup)

    strict = held_to((1 + chance) / 2)
    assert chance > 0.5
    assert "delay" not in strict.labels
    assert strict.calculation("delay").label == "not delay"

    lenient = held_to(0.3)
    flip = lenient.calculation("delay").flip
    without = lenient.calculation("delay", bayes.WhatIf(struck=frozenset(group.key for group in flip.groups)))
    assert (flip.label, without.label) == ("not delay", "not delay")
    assert without.probabilities["delay"] < 0.3


def test_explaining_every_label_looks_up_once_and_does_not_encode_for_each(toy):
    trained = trained_as("meaning")
    lookup = Mock(wraps=trained.lookup)
    explained = several.answer(trained.model, ["a late and rude reply"], lookup).to_json(explain=True)
    assert (lookup.call_count, len(toy.encoded)) == (1, 2)
    for each in explained["calculation"][1:]:  # the first is on every example, and has no odds
        yes, no = (
            each[side]["log_prior"] + sum(term["log"] for term in each[side]["terms"])
            for side in ("yes", "no")
        )
        assert special.expit(yes - no) == pytest.approx(each["probability"])


def test_a_table_of_no_rows_gets_a_frame_of_no_rows():
    trained = trained_as("meaning")
    frame = several.predict(trained.model, TABLE.take(slice(0)), trained.words, reasons=3, familiar=True)
    assert (frame.height, frame.schema["labels"], frame.schema["reasons"]) == (0, pl.List(str), pl.List(str))
