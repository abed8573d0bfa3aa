"""Several labels to an example: micro-F1 and training time, beside scikit-learn.

    python -m benchmarks.several_labels DATA_FOLDER

The folder has several-labels/nlupp_banking, with train.csv and test.csv. Their `label` joins labels by ";".
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.accuracy import meaning, peers
from benchmarks.accuracy.data import TEXT, TEXTBOOK, TUNED
from classifier import bayes
from classifier.bayes import several
from classifier.bayes.meaning import encoders

PRESETS = {"Textbook": TEXTBOOK, "Tuned by words": TUNED, "Tuned with meaning": meaning.WITH_MEANING}
_TIMED_ANSWERS = 200


def read(file: Path) -> bayes.Table:
    frame = pl.read_csv(file, infer_schema=False)
    return bayes.Table.from_rows(
        TEXT, frame.select("text").rows(), frame["label"].str.split(";").fill_null([])
    )


def micro_f1s(train: bayes.Table, test: bayes.Table) -> dict[str, float]:
    """Train everything on one table and score it on the other, all by scikit-learn's own measure."""
    sets = MultiLabelBinarizer().fit(bayes.Table.concat([train, test]).frame["label"].to_list())
    learnt, truth = (sets.transform(table.frame["label"].to_list()) for table in (train, test))
    texts, test_texts = (table.cells(0).to_list() for table in (train, test))
    vectors, test_vectors = (
        encoders.source().open().encode(each).astype(np.float32) for each in (texts, test_texts)
    )

    def score(predicted: np.ndarray) -> float:
        return float(f1_score(truth, predicted, average="micro"))

    figures = {}
    for weighting in (None, "balanced"):
        suffix = f", {weighting}" if weighting else ""
        (_, tf_idf), (_, svc) = peers.linear_svc(TEXT).steps
        by_words = make_pipeline(tf_idf, OneVsRestClassifier(svc.set_params(class_weight=weighting)))
        figures[f"LinearSVC{suffix}"] = score(by_words.fit(texts, learnt).predict(test_texts))
        by_meaning = OneVsRestClassifier(LogisticRegression(C=30, max_iter=1000, class_weight=weighting))
        predicted = by_meaning.fit(vectors, learnt).predict(test_vectors)
        figures[f"Encoder + LogisticRegression{suffix}"] = score(predicted)
    for name, settings in PRESETS.items():
        trained = several.train(train, settings)
        answers = several.predict(trained.model, test, trained.words)
        figures[name] = score(sets.transform(answers["labels"].to_list()))
    report = several.evaluate(trained.model, test, trained.words).whole.report
    return figures | {
        "Its own estimate": trained.evaluation.report["micro_f1"],
        "Its share of examples exactly right": report["accuracy"],
        "Its confidence's calibration error": report["calibration_error"],
    }


def textbook_beside_scikit_learn(train: bayes.Table, test: bayes.Table) -> None:
    sets = MultiLabelBinarizer()
    peer = make_pipeline(CountVectorizer(analyzer=bayes.split), OneVsRestClassifier(MultinomialNB()))
    peer.fit(train.cells(0).to_list(), sets.fit_transform(train.frame["label"].to_list()))
    trained = several.train(train, TEXTBOOK)
    ours = several.predict(trained.model, test, trained.words, probabilities=True)
    texts = test.cells(0).to_list()
    gap = np.abs(ours["probabilities"].to_numpy() - peer.predict_proba(texts)).max()
    differing = np.count_nonzero(sets.transform(ours["labels"].to_list()) != peer.predict(texts))
    print(f"\nTextbook and MultinomialNB: {differing} verdicts differ, and probabilities by up to {gap:.0e}.")


def processor_seconds(*works: Callable[[], object], rounds: int) -> list[float]:
    """Give each work's median. They take turns, so that a busy moment falls on all of them."""

    def seconds(work: Callable[[], object]) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    timings = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*timings, strict=True)]


def times(table: bayes.Table, rounds: int) -> None:
    """One label is the commonest against its absence: as an ordinary model, and as a list of one."""
    commonest = table.frame["label"].explode(empty_as_null=False).mode().min()
    assert isinstance(commonest, str)
    yes_or_no = several.table_of_label(table, commonest)
    only_it = pl.col("label").list.filter(pl.element() == commonest)
    list_of_one = bayes.Table(table.columns, table.frame.with_columns(only_it))
    print(f"\n| CPU seconds | All | “{commonest}” | Ratio | As a list of one | Ratio | An answer, ms |")
    print("|---|---|---|---|---|---|---|")
    for name, settings in PRESETS.items():
        every, ordinary, listed = processor_seconds(
            partial(several.train, table, settings),
            partial(bayes.train, yes_or_no, settings),
            partial(several.train, list_of_one, settings),
            rounds=rounds,
        )
        print(
            f"| {name} | {every:.2f} | {ordinary:.2f} | {every / ordinary:.1f} | {listed:.2f} "
            f"| {every / listed:.1f} | {_milliseconds_to_answer(table, settings):.1f} |",
            flush=True,
        )


def _milliseconds_to_answer(table: bayes.Table, settings: bayes.Settings) -> float:
    trained = several.train(table, settings)
    lookup = trained.lookup
    texts = table.cells(0).head(_TIMED_ANSWERS).to_list()
    [seconds] = processor_seconds(
        lambda: [several.answer(trained.model, [text], lookup).to_json() for text in texts], rounds=3
    )
    return 1000 * seconds / len(texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3, help="of each timed training, or 0 for no timing")
    arguments = parser.parse_args()
    folder = arguments.folder / "several-labels" / "nlupp_banking"
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder")
    train, test = read(folder / "train.csv"), read(folder / "test.csv")
    if arguments.rounds:
        times(train, arguments.rounds)  # before any vector is remembered
    with meaning.remembering(None):
        usual, exchanged = micro_f1s(train, test), micro_f1s(test, train)
    print(f"\n| Micro-F1, % | {len(train):,} examples | {len(test):,} examples |\n|---|---|---|")
    for name, figure in usual.items():
        print(f"| {name} | {100 * figure:.1f} | {100 * exchanged[name]:.1f} |")
    textbook_beside_scikit_learn(train, test)


if __name__ == "__main__":
    main()
