"""Tuned with meaning beside its encoder with logistic regression, familiarity, and the encoder's cost."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from benchmarks.accuracy import tables
from benchmarks.accuracy.data import SIX_QUEUES, TUNED, Dataset
from benchmarks.accuracy.tables import Figures
from classifier import bayes
from classifier.bayes.meaning import encoders, factor
from classifier.bayes.progress import Progress

WITH_MEANING = bayes.Settings(meaning=True)
ENGLISH = ("banking77", "rt_polarity", "sms_spam", "trec")
OTHER_LANGUAGES = ("gnad_1028_de", "waimai_zh")
PARTS = ("encoder", "familiar", "meaning", "meaning-few")
_TIMED_TEXTS = 200
_FAMILIAR_A_LABEL = 100


class Remembering(encoders.Source):
    """The process's encoder, which encodes each text only once."""

    def __init__(self, source: encoders.Source) -> None:
        super().__init__(source.setting, source.downloads, source.multilingual)
        self._encoder = source.open()
        self.name = self._encoder.name
        self.digest = self._encoder.digest
        self.dimensions = self._encoder.dimensions
        self.vectors: dict[str, np.ndarray] = {}

    def load(self, progress: Progress) -> encoders.Encoder:
        return self

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        new = list(set(texts) - self.vectors.keys())
        self.vectors.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([self.vectors[text] for text in texts])


@contextmanager
def remembering(folder: Path | None) -> Iterator[None]:
    """Encodes each text once in this run and, given a folder, once in all runs."""
    source = Remembering(encoders.source())
    encoders.use(source)
    file = folder and folder / f"{source.digest}.parquet"
    if file and file.exists():
        kept = pl.read_parquet(file)
        source.vectors = dict(zip(kept["text"], kept["vector"].to_numpy().astype(np.float16), strict=True))
    known = len(source.vectors)
    yield
    if file and len(source.vectors) > known:
        vectors = np.array(list(source.vectors.values()), np.float32)
        file.parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame({"text": list(source.vectors), "vector": vectors}).write_parquet(file)


def run(
    parts: Sequence[str], datasets: Mapping[str, Dataset], grouping: Path, draws: int, vectors: Path | None
) -> None:
    """Prints the tables of those of `PARTS` that are asked for."""

    def among(names: Sequence[str]) -> list[Dataset]:
        return [datasets[name] for name in names if name in datasets]

    if "encoder" in parts:
        cost(among(["banking77", "gnad_1028_de"]))
    with remembering(vectors):
        if "familiar" in parts and {SIX_QUEUES, "trec", "sms_spam"} <= datasets.keys():
            familiarity(datasets, grouping, draws)
        if "meaning" in parts:
            tables.whole_sets("English", among(ENGLISH), [logistic_regression, with_meaning])
            tables.whole_sets("Other languages", among(OTHER_LANGUAGES), [change_by_meaning])
        if "meaning-few" in parts:
            tables.few_examples(among(tables.FEW_SETS), [logistic_regression, with_meaning], draws)


def logistic_regression(data: Dataset) -> Figures:
    def vectors(frame: pl.DataFrame) -> np.ndarray:
        texts = [text.strip()[: factor.LONGEST_TEXT] for text in frame["text"]]
        return encoders.source().open().encode(texts).astype(np.float32)

    fitted = LogisticRegression(C=30, max_iter=1000).fit(vectors(data.train), data.train["label"].to_list())
    return {"Encoder + LogisticRegression": fitted.score(vectors(data.test), data.test["label"].to_list())}


def with_meaning(data: Dataset) -> Figures:
    trained = data.fit(WITH_MEANING)
    return {
        "With meaning": data.judge(trained)["accuracy"],
        "Its own estimate": trained.evaluation.report["accuracy"],
    }


def change_by_meaning(data: Dataset) -> Figures:
    """Where training leaves meaning out, what remains is Tuned's own model."""
    trained = data.fit(WITH_MEANING)
    accuracy = data.judge(trained)["accuracy"]
    without = accuracy
    if trained.model.meaning:
        without = data.judge(data.fit(TUNED))["accuracy"]
    return {"Tuned": without, "With meaning": accuracy}


def familiarity(datasets: Mapping[str, Dataset], grouping: Path, draws: int) -> None:
    """Prints how much of each kind of text passes as familiar to six queues."""
    queues = datasets[SIX_QUEUES]
    new_topic = json.loads(grouping.read_text(encoding="utf-8"))["new_topic"]
    kinds = {
        "Genuine messages": queues.test,
        "trec's questions": datasets["trec"].test,
        "sms_spam's spam": datasets["sms_spam"].test.filter(label="spam"),
        "A near topic, never learnt": datasets["banking77"].test.filter(pl.col("label").is_in(new_topic)),
    }
    print(f"\n| Familiar, {_FAMILIAR_A_LABEL} a queue | {' | '.join(kinds)} |\n|{'---|' * (len(kinds) + 1)}")
    for name, settings in [("By words", TUNED), ("With meaning", WITH_MEANING)]:
        shares = []
        for seed in range(draws):
            trained = queues.draw(_FAMILIAR_A_LABEL, seed).fit(settings)
            shares.append([_share_familiar(trained, queues.table(frame)) for frame in kinds.values()])
        print(
            f"| {name} | {' | '.join(f'{100 * share:.1f}' for share in np.mean(shares, axis=0))} |",
            flush=True,
        )


def _share_familiar(trained: bayes.Trained, table: bayes.Table) -> float:
    answers = bayes.predict(trained.model, table, trained.words, familiar=True)
    return float(answers["familiar"].fill_null(True).to_numpy().mean())


def cost(datasets: Sequence[Dataset]) -> None:
    """Prints the encoder's speed, and what it adds to a process that has not opened it yet."""
    before = _resident_megabytes()
    encoder = encoders.source().open()
    print()
    for data in datasets:
        texts = data.test["text"].str.head(factor.LONGEST_TEXT).sample(_TIMED_TEXTS, seed=0).to_list()
        start = time.process_time()
        encoder.encode(texts)
        rate = len(texts) / (time.process_time() - start)
        print(f"The encoder on {data.name}: {rate:.0f} texts a CPU second.")
    print(f"With its libraries, it adds {_resident_megabytes() - before:.0f} MB to a process.", flush=True)


def _resident_megabytes() -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmRSS"].split()[0]) / 1024
