"""The public datasets, and small training sets drawn from them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from classifier import bayes
from classifier.columns import Column

TEXT = [Column("text", "text")]
TUNED = bayes.Settings("tuned", meaning=False)
TEXTBOOK = bayes.Settings("textbook")
SIX_QUEUES = "six queues"


@dataclass(frozen=True)
class Dataset:
    name: str
    columns: Sequence[Column]
    train: pl.DataFrame
    test: pl.DataFrame

    @classmethod
    def read(cls, folder: Path) -> "Dataset":
        """Reads train.csv and test.csv. A set whose only feature is `text` is of texts, any other a table."""
        train, test = (pl.read_csv(folder / name, infer_schema=False) for name in ("train.csv", "test.csv"))
        names = [name for name in train.columns if name != "label"]
        if names == ["text"]:
            return cls(folder.name, TEXT, train.fill_null(""), test.fill_null(""))
        train, test = (frame.with_columns(pl.col(names).replace("NA", None)) for frame in (train, test))
        return cls(folder.name, [_column(train[name]) for name in names], train, test)

    def table(self, frame: pl.DataFrame) -> bayes.Table:
        rows = frame.select(each.name for each in self.columns).rows()
        return bayes.Table.from_rows(self.columns, rows, frame["label"])

    def fit(self, settings: bayes.Settings, assess: bool = False) -> bayes.Trained:
        """Trains on the training file. `assess` adds the learning curve and the columns' figures."""
        return bayes.train(self.table(self.train), settings, assess=assess)

    def judge(self, trained: bayes.Trained) -> dict[str, Any]:
        """The report on the test file."""
        return bayes.evaluate(trained.model, self.table(self.test), trained.words).report

    def draw(self, per_label: int, seed: int) -> "Dataset":
        """The same test file, with only so many training examples of each label, drawn at random."""
        shuffled = self.train[np.random.default_rng([seed, per_label]).permutation(self.train.height)]
        return replace(self, train=shuffled.filter(pl.int_range(pl.len()).over("label") < per_label))


def read_all(folder: Path) -> dict[str, Dataset]:
    """Each subfolder's dataset, by name."""
    return {file.parent.name: Dataset.read(file.parent) for file in sorted(folder.glob("*/train.csv"))}


def six_queues(banking77: Dataset, grouping: Path) -> Dataset:
    """The messages of banking77 whose intents the file groups into broad queues, labelled by queue."""
    queues = json.loads(grouping.read_text(encoding="utf-8"))["queues"]
    queue_of = {intent: queue for queue, intents in queues.items() for intent in intents}
    queue = pl.col("label").replace_strict(queue_of, default=None)
    train, test = (
        frame.with_columns(queue).drop_nulls("label") for frame in (banking77.train, banking77.test)
    )
    return Dataset(SIX_QUEUES, TEXT, train, test)


def _column(cells: pl.Series) -> Column:
    is_numeric = not cells.drop_nulls().cast(float, strict=False).has_nulls()
    return Column(cells.name, "number" if is_numeric else "category")
