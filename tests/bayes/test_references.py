"""Agreement with scikit-learn, wherever the conventions are the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from classifier import bayes
from classifier.columns import Column
from tests import public_data
from tests.bayes.cast import TEXT, ask, textbook

PEERS = {
    "multinomial": naive_bayes.MultinomialNB,
    "bernoulli": naive_bayes.BernoulliNB,
    "complement": naive_bayes.ComplementNB,
}
LABELS = list("pppqqrr")


def probabilities(trained, rows):
    table = bayes.Table.from_rows(trained.model.columns, rows)
    return bayes.predict(trained.model, table, trained.words, probabilities=True)["probabilities"].to_numpy()


def assert_texts_agree(texts, labels, inputs, event_model="multinomial", alpha=1.0):
    trained = textbook(TEXT, [[text] for text in texts], labels, event_model=event_model, alpha=alpha)
    peer = make_pipeline(CountVectorizer(analyzer=bayes.split), PEERS[event_model](alpha=alpha)).fit(
        texts, labels
    )
    expected = peer.predict_proba(inputs)

    assert np.abs(probabilities(trained, [[text] for text in inputs]) - expected).max() < 1e-9
    assert list(ask(trained, inputs[0]).probabilities.values()) == pytest.approx(expected[0], abs=1e-9)


@given(
    st.lists(st.lists(st.sampled_from("abcdefgh"), min_size=1).map(" ".join), min_size=9, max_size=9),
    st.sampled_from(bayes.EVENT_MODELS),
    st.sampled_from([0.1, 1.0, 4.0]),
)
def test_each_event_model_agrees_with_scikit_learn(texts, event_model, alpha):
    assert_texts_agree(texts[:7], LABELS, texts[7:], event_model, alpha)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=4, max_size=4))
def test_categories_agree_with_scikit_learn(drawn):
    codes = [*drawn, (0, 1), (1, 2), (2, 0)]
    rows = [list(map(str, row)) for row in codes]
    trained = textbook([Column("a", "category"), Column("b", "category")], rows, LABELS)
    expected = naive_bayes.CategoricalNB().fit(codes, LABELS).predict_proba(codes)
    assert probabilities(trained, rows) == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.integers(-50, 50), min_size=7, max_size=7, unique=True))
def test_numbers_agree_with_scikit_learn_once_its_variance_is_over_n_minus_one(numbers):
    rows, values = [[str(number)] for number in numbers], np.array(numbers)[:, None]
    peer = naive_bayes.GaussianNB(var_smoothing=0).fit(values, LABELS)
    peer.var_ *= (peer.class_count_ / (peer.class_count_ - 1))[:, None]
    trained = textbook([Column("x", "number")], rows, LABELS)
    assert probabilities(trained, rows) == pytest.approx(peer.predict_proba(values), abs=1e-9)


@pytest.mark.parametrize("name", ["sms_spam", "banking77"])
@pytest.mark.slow
def test_public_texts_get_scikit_learns_probabilities(name):
    train, test = (public_data.rows(f"{name}/{part}.csv") for part in ("train", "test"))
    assert_texts_agree(
        [row["text"] for row in train], [row["label"] for row in train], [row["text"] for row in test]
    )


@pytest.mark.parametrize(("name", "published"), [("penguins", 0.971), ("adult", 0.830)])
@pytest.mark.slow
def test_public_tables_score_within_a_point_of_gaussian_and_categorical_naive_bayes(name, published):
    train, test = (public_data.rows(f"{name}/{part}.csv") for part in ("train", "test"))
    names = [column for column in train[0] if column not in ("label", "year")]
    columns = [
        Column(each, "number" if train[0][each].replace(".", "").isdigit() else "category") for each in names
    ]

    def table(records):
        rows = [[None if record[each] == "NA" else record[each] for each in names] for record in records]
        return bayes.Table.from_rows(columns, rows, [record["label"] for record in records])

    trained = bayes.train(table(train), bayes.Settings("textbook"))
    report = bayes.evaluate(trained.model, table(test), trained.words).report
    assert report["accuracy"] == pytest.approx(published, abs=0.01)
