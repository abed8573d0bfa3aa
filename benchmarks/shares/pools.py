"""The product's models, and their answers to pools of texts that they never learnt."""

import pickle
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.accuracy import data
from classifier import bayes

NLUPP = "nlupp_banking"
MANY_LABELS = "48 intents"
# For each number of examples a label, how many training sets are drawn.
DRAWS = {name: {10: 8, 100: 2} for name in (data.SIX_QUEUES, "sms_spam", NLUPP)} | {MANY_LABELS: {6: 4}}
SETTINGS = {"Default": bayes.Settings(meaning=True), "Textbook": data.TEXTBOOK}
_MOST_FOR_TUNING = 1_000
_INTENTS = 48


@dataclass(frozen=True)
class Pool:
    """Texts by labels: the model's probabilities, and whether each label truly applies."""

    probabilities: np.ndarray
    truth: np.ndarray


@dataclass(frozen=True)
class Answered:
    """A model, its held-out outcomes (by label, if there are several), and the pools "tuning" and "test"."""

    model: bayes.Model
    outcomes: pl.DataFrame | dict[str, pl.DataFrame]
    pools: dict[str, Pool]


def answered(folder: Path, name: str, preset: str, per_label: int, draw: int, cache: Path | None) -> Answered:
    """Train a model and answer both pools, or read what an earlier run left in `cache`."""
    file = cache and cache / f"{name}-{preset}-{per_label}-{draw}.pickle"
    if file and file.exists():
        return pickle.loads(file.read_bytes())
    learnable, pools = _split(folder, name)
    examples = _table((_draw_unevenly if name == MANY_LABELS else _draw)(learnable, per_label, draw))
    trained: bayes.Trained | bayes.several.Trained
    outcomes: pl.DataFrame | dict[str, pl.DataFrame]
    if name == NLUPP:
        trained = bayes.several.train(examples, SETTINGS[preset])
        outcomes = {label: each.outcomes for label, each in trained.by_label.items()}
    else:
        trained = bayes.train(examples, SETTINGS[preset], assess=False)
        outcomes = trained.evaluation.outcomes
    answers = {part: _answer(trained.model, trained.words, frame) for part, frame in pools.items()}
    result = Answered(trained.model, outcomes, answers)
    if file:
        file.write_bytes(pickle.dumps(result))
    return result


def _split(folder: Path, name: str) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """Hold a quarter of the training file out for tuning. nlupp's small test file takes another quarter."""
    if name == data.SIX_QUEUES:
        dataset = data.six_queues(data.Dataset.read(folder / "banking77"), folder / "banking77/queues.json")
    elif name == MANY_LABELS:
        dataset = _some_intents(data.Dataset.read(folder / "banking77"))
    else:
        dataset = data.Dataset.read(folder / "several-labels" / name if name == NLUPP else folder / name)
    train, test = dataset.train.sample(fraction=1, shuffle=True, seed=0), dataset.test
    size = min(train.height // 4, _MOST_FOR_TUNING)
    tuning, train = train[:size], train[size:]
    if name != NLUPP:
        return train, {"tuning": tuning, "test": test}
    listed = pl.col("label").str.split(";").list.filter(pl.element() != "")
    frames = (train[size:], tuning, pl.concat([test, train[:size]]))
    train, tuning, test = (frame.with_columns(listed) for frame in frames)
    return train, {"tuning": tuning, "test": test}


def _some_intents(dataset: data.Dataset) -> data.Dataset:
    intents = dataset.train["label"].unique().sort().sample(_INTENTS, seed=0)
    is_kept = pl.col("label").is_in(intents.to_list())
    return replace(dataset, train=dataset.train.filter(is_kept), test=dataset.test.filter(is_kept))


def _draw_unevenly(frame: pl.DataFrame, per_label: int, seed: int) -> pl.DataFrame:
    """Take one example of each label and the rest at random, so that `per_label` is only their mean."""
    shuffled = frame.sample(fraction=1, shuffle=True, seed=seed)
    firsts_first = shuffled.sort(pl.col("label").is_first_distinct(), descending=True, maintain_order=True)
    return firsts_first.head(per_label * frame["label"].n_unique())


def _draw(frame: pl.DataFrame, per_label: int, seed: int) -> pl.DataFrame:
    """Take examples in a random order, passing over those whose labels all have enough."""
    shuffled = frame.sample(fraction=1, shuffle=True, seed=seed)
    taken: Counter[str] = Counter()
    rows = []
    for row, labels in enumerate(_label_lists(shuffled)):
        if any(taken[label] < per_label for label in labels):
            taken.update(labels)
            rows.append(row)
    return shuffled[rows]


def _label_lists(frame: pl.DataFrame) -> list[list[str]]:
    return [[each] if isinstance(each, str) else each for each in frame["label"].to_list()]


def _table(frame: pl.DataFrame) -> bayes.Table:
    return bayes.Table.from_rows(data.TEXT, frame.select("text").rows(), frame["label"])


def _answer(model: bayes.Model, words: pl.DataFrame, frame: pl.DataFrame) -> Pool:
    predict = bayes.several.predict if model.several else bayes.predict
    probabilities = predict(model, _table(frame), words, probabilities=True)["probabilities"].to_numpy()
    truth = [[label in labels for label in model.labels] for labels in _label_lists(frame)]
    return Pool(probabilities, np.array(truth))
