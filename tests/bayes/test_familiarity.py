import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier import bayes
from classifier.bayes import familiarity
from tests.bayes.cast import MIXED, TEXT, ask, messages, movies, textbook
from tests.support import tickets
from tests.support.encoders import Toy, using

TEXTS, LABELS = zip(*tickets.rows()[1:], strict=True)
ROWS = [[text] for text in TEXTS]


@pytest.fixture(scope="module", params=["textbook", "tuned"])
def trained(request):
    settings = bayes.Settings(request.param, stop_words=["the"])
    return bayes.train(bayes.Table.from_rows(TEXT, ROWS, LABELS), settings)


def test_shared_words_bring_a_text_nearer_except_for_versions_stored_without_that():
    with using(Toy()):
        trained = bayes.train(bayes.Table.from_rows(TEXT, ROWS, LABELS), bayes.Settings())
        stored = trained.model.to_json()
        del stored["familiar_by_words"]
        older = bayes.calculate(bayes.Model.from_json(stored), ["late parcel"], trained.lookup)
        cosine = older.meaning.nearness
        assert older.familiarity == cosine < 1
        assert ask(trained, "late parcel").familiarity == pytest.approx(1 - (1 - cosine) * (1 - 0.333))


def test_the_measure_is_the_share_of_words_that_the_winner_has_by_rarity():
    trained = movies()
    model = replace(trained.model, familiar_from=0.5)
    calculation = bayes.calculate(model, ["good good film zebra"], trained.lookup)
    shared = math.log(5 / 2) + math.log(5 / 3)
    assert calculation.familiarity == pytest.approx(shared / (shared + math.log(5)))


def test_a_text_on_another_subject_is_unfamiliar_and_only_the_dial_makes_it_unsure(trained):
    assert ask(trained, "courier late parcel today").familiar is True
    odd = "how many prime numbers has an invoice"
    assert (ask(trained, odd).familiar, ask(trained, odd).status) == (False, "ok")
    threshold = bayes.threshold_for(trained.evaluation.report, 0.01)
    assert ask(trained, odd, threshold=threshold).status == "unsure"
    assert ask(trained, "courier late parcel today", threshold=threshold).status == "ok"


def test_a_toy_table_and_a_blank_cannot_be_told(trained):
    assert ask(movies(), "zebra").familiar is None
    assert ask(trained, None).familiar is None


words = st.sampled_from(["parcel", "invoice", "the", "my", "zebra", "invoices", "!", "~", "~<pa", "好"])


@given(
    st.lists(st.none() | st.lists(words, max_size=5).map(" ".join), min_size=1, max_size=5),
    st.floats(0.1, 0.9),
)
def test_one_input_a_batch_and_a_file_agree(trained, texts, least):
    model = replace(trained.model, familiar_from=least + 1e-7)
    rows = [[text] for text in texts]
    alone = [bayes.calculate(model, row, trained.lookup, threshold=0.01) for row in rows]
    expected = [(each.familiar, each.status) for each in alone]
    tally = bayes.tally_of(model, trained.words, 0)
    together = bayes.answer_all(model, rows, lambda column, words: tally, 0.01)
    assert [(each["familiar"], each["status"]) for each in together] == expected
    in_a_file = bayes.predict(model, bayes.Table.from_rows(TEXT, rows), trained.words, 0.01, familiar=True)
    assert in_a_file.select("familiar", "status").rows() == expected


def test_the_threshold_is_what_real_retrainings_without_each_example_give(monkeypatch):
    monkeypatch.setattr(familiarity, "HIGHEST_THRESHOLD", 1.0)
    monkeypatch.setattr(familiarity, "UNFAMILIAR_SHARE", 0.5)
    rows, labels = messages(12, seed=1)
    measures = []
    for index, row in enumerate(rows):
        rest = textbook(MIXED, rows[:index] + rows[index + 1 :], labels[:index] + labels[index + 1 :])
        model = replace(rest.model, familiar_from=0.5)
        measures.append(bayes.calculate(model, row, rest.lookup).familiarity)
    expected = familiarity.threshold_for(np.array(measures))
    assert textbook(MIXED, rows, labels).model.familiar_from == pytest.approx(expected, abs=1e-5)


def test_a_test_files_dial_counts_unfamiliar_rows_as_undecided(trained):
    table = bayes.Table.from_rows(
        TEXT, [["late parcel"], ["prime numbers of an invoice"]], ["delivery", "login"]
    )
    [point] = bayes.evaluate(trained.model, table, trained.words).report["dial"]
    assert (point["decided"], point["accuracy"]) == (0.5, 1.0)
