"""The scikit-learn pipelines that the accuracy benchmark runs beside ClearBayes."""

from collections.abc import Callable, Sequence

import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from classifier.columns import Column

Peer = Callable[[Sequence[Column]], Pipeline]
# A Chinese character, a word or a punctuation mark. With its default tokens, LinearSVC is a point weaker.
TOKEN = r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|[^\w\s]"


def default_nb(columns: Sequence[Column]) -> Pipeline:
    return make_pipeline(CountVectorizer(), MultinomialNB())


def linear_svc(columns: Sequence[Column]) -> Pipeline:
    """Sublinear TF-IDF of words, pairs and character 3- to 5-grams."""
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=TOKEN)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, characters), LinearSVC(random_state=0))


def logistic_regression(columns: Sequence[Column]) -> Pipeline:
    numbers, categories = (
        [each.name for each in columns if each.kind == kind] for kind in ("number", "category")
    )
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), categories),
    )
    return make_pipeline(encoder, LogisticRegression(max_iter=1000))


def accuracy(peer: Peer, columns: Sequence[Column], train: pl.DataFrame, test: pl.DataFrame) -> float:
    def inputs(frame: pl.DataFrame) -> object:
        if columns[0].kind == "text":
            return frame["text"].to_list()
        return frame.select(
            pl.col(each.name).cast(float) if each.kind == "number" else pl.col(each.name).fill_null("")
            for each in columns
        )

    fitted = peer(columns).fit(inputs(train), train["label"].to_list())
    return float(fitted.score(inputs(test), test["label"].to_list()))
