"""Single figures: what tuning costs, and whether the dial, the suspects and a published result hold."""

import resource
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from statistics import median
from typing import TypeVar
from unittest import mock

import numpy as np
import polars as pl
from scipy import optimize
from sklearn.model_selection import StratifiedKFold, cross_val_score
from threadpoolctl import threadpool_limits

from benchmarks import corpus
from benchmarks.accuracy import peers
from benchmarks.accuracy.data import TEXT, TEXTBOOK, TUNED, Dataset
from classifier import bayes
from classifier.bayes.assessment import column_scores
from classifier.bayes.tuned import descent
from classifier.bayes.tuned.fitting import Fitter

Result = TypeVar("Result")

_ROUNDS = 3
_TEMPLATES_A_LABEL = 100
_FILLINGS = 5


def run_all(datasets: Mapping[str, Dataset], generated: int) -> None:
    """Runs each check whose dataset is at hand."""
    if "banking77" in datasets:
        cost_and_dial(datasets["banking77"])
        suspects(datasets["banking77"])
    if "rt_polarity" in datasets:
        wang_and_manning(datasets["rt_polarity"])
    if "trec" in datasets:
        optimisers(datasets["trec"])
    if generated:
        leave_one_out(generated)


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """CPU seconds over all threads, which other programs disturb less than they do the clock."""
    start = time.process_time()
    return work(), time.process_time() - start


def cost_and_dial(data: Dataset) -> None:
    """Runs before any peer, so that the process's peak memory is Tuned's."""
    tuned, ours = timed(lambda: data.fit(TUNED, assess=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    texts, labels = data.train["text"].to_list(), data.train["label"].to_list()
    svc = peers.linear_svc(TEXT)
    _, theirs = timed(lambda: (svc.fit(texts, labels), cross_val_score(svc, texts, labels, cv=5)))
    print(
        f"Tuned on {data.name}, with its evaluation: {ours:.1f} CPU s, peak {peak} MB. "
        f"LinearSVC's fit and 5 folds: {theirs:.1f} CPU s. Ratio {ours / theirs:.2f}."
    )
    threshold = bayes.threshold_for(tuned.evaluation.report, 0.95)
    answers = bayes.predict(tuned.model, data.table(data.test), tuned.words, threshold)
    right = (answers["label"] == data.test["label"]).filter(answers["status"] == "ok").to_numpy()
    print(
        f"Dial at 95%: decides {len(right) / answers.height:.1%} of the test set, {right.mean():.1%} right."
    )


def suspects(data: Dataset) -> None:
    random = np.random.default_rng(0)
    names, labels = np.unique(data.train["label"].to_list(), return_inverse=True)
    changed = random.choice(len(labels), round(0.03 * len(labels)), replace=False)
    labels[changed] = (labels[changed] + random.integers(1, len(names), len(changed))) % len(names)
    trained = bayes.train(data.table(data.train.with_columns(label=pl.Series(names[labels]))), TUNED)
    top = [suspect["number"] - 1 for suspect in trained.evaluation.report["suspects"][:300]]
    print(f"Top 300 suspects: {np.isin(top, changed).mean():.1%} are of the {len(changed)} labels changed.")


def columns(data: Dataset) -> None:
    """Sets the Columns page's figures beside real retrainings, and times training with and without them."""
    with_figures = []
    without_figures = []
    for _ in range(_ROUNDS):
        trained, seconds = timed(lambda: data.fit(TUNED, assess=True))
        with_figures.append(seconds)
        with (
            mock.patch.object(Fitter, "score_by_column"),
            mock.patch.object(column_scores, "join", return_value=None),
        ):
            without_figures.append(timed(lambda: data.fit(TUNED, assess=True))[1])
    print(
        f"\nTuned on {data.name}: {median(with_figures):.1f} CPU s, "
        f"and {median(without_figures):.1f} with no such figures."
    )

    def retrained(left_out: list[int]) -> float:
        return data.fit(replace(TUNED, left_out=left_out)).evaluation.report["accuracy"]

    gaps = []
    for each in trained.evaluation.report["columns"]["figures"]:
        others = [column for column in trained.model.parts if column != each["column"]]
        gaps.append((each["alone"] - retrained(others), each["without"] - retrained([each["column"]])))
    alone, without = 100 * np.abs(gaps).max(axis=0)
    print(f"Largest gap from a real retraining: {alone:.2f} points alone, {without:.2f} without it.")


def templates(data: Dataset) -> None:
    """Makes each message a template, filled with several references and sums. The test file's are new."""
    random = np.random.default_rng(0)

    def filled(frame: pl.DataFrame) -> pl.DataFrame:
        texts = [
            f"{text} Reference AB-{random.integers(10**6)}, £{random.integers(500)}" for text in frame["text"]
        ]
        return frame.with_columns(text=pl.Series(texts))

    drawn = data.draw(_TEMPLATES_A_LABEL, seed=0).train
    generated = replace(data, train=filled(pl.concat([drawn] * _FILLINGS)), test=filled(data.test))
    print()
    for settings in (TEXTBOOK, TUNED):
        trained = generated.fit(settings)
        print(
            f"{settings.preset.title()} on {drawn.height} templates, each filled {_FILLINGS} times: "
            f"estimate {trained.evaluation.report['accuracy']:.1%}, "
            f"on new templates {generated.judge(trained)['accuracy']:.1%}."
        )


def wang_and_manning(data: Dataset) -> None:
    """Their tokens are cut at white space, so each distinct token is respelled as one plain word."""
    frame, names = pl.concat([data.train, data.test]), dict[str, str]()
    texts = [
        [" ".join(names.setdefault(token, f"t{len(names)}") for token in text.split())]
        for text in frame["text"]
    ]
    table = bayes.Table.from_rows(TEXT, texts, frame["label"])
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(texts, frame["label"].to_list()))
    for pairs, published in ((False, 77.9), (True, 79.0)):
        accuracies = []
        for train, test in folds:
            trained = bayes.train(table.take(train), bayes.Settings("textbook", presence=True, pairs=pairs))
            accuracies.append(
                bayes.evaluate(trained.model, table.take(test), trained.words).report["accuracy"]
            )
        features = "words and pairs" if pairs else "words"
        print(f"Wang and Manning, {features}: {100 * np.mean(accuracies):.2f}, published {published}.")


def leave_one_out(size: int) -> None:
    texts, labels = map(list, zip(*corpus.examples(size), strict=True))
    table = bayes.Table.from_rows(TEXT, [[text] for text in texts], labels)
    _, ours = timed(lambda: bayes.train(table, TEXTBOOK))
    _, theirs = timed(lambda: cross_val_score(peers.default_nb(TEXT), texts, labels, cv=5))
    print(
        f"Textbook on {size:,} generated texts, training and leave-one-out: {ours:.1f} CPU s. "
        f"scikit-learn's 5 folds: {theirs:.1f} CPU s. {theirs / ours:.1f} times as fast."
    )


def optimisers(data: Dataset) -> None:
    """Times Tuned with its own L-BFGS, and with SciPy's in its place."""
    ours, our_time = timed(lambda: data.fit(TUNED))
    with mock.patch.object(descent, "minimise", _minimise_with_scipy), threadpool_limits(1):
        theirs, their_time = timed(lambda: data.fit(TUNED))
    print(
        f"Tuned on {data.name}: {our_time:.1f} CPU s, log loss {ours.evaluation.report['log_loss']:.3f}. "
        f"With SciPy's L-BFGS-B: {their_time:.1f} CPU s, {theirs.evaluation.report['log_loss']:.3f}."
    )


def _minimise_with_scipy(loss: descent.Loss, point: np.ndarray, bounded: int, iterations: int) -> np.ndarray:
    lowest = np.where(np.arange(len(point)) < bounded, 0.0, -np.inf)
    options = {"maxiter": iterations, "maxcor": descent.MEMORY, "ftol": descent.TOLERANCE}
    bounds = optimize.Bounds(lowest, np.inf)
    return optimize.minimize(loss, point, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
