"""How often automatic retraining holds a version back, and how much disk a version takes.

python -m benchmarks.retraining FOLDER, where FOLDER has the public datasets.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import harness
from benchmarks.accuracy import data, meaning
from classifier import bayes
from classifier.bayes import dial
from classifier.bayes.assessment import gate

HEADER = ("text", "label")
PARTS = ("words", "meaning", "disk")
SIZES = (70, 430)
BATCH_SHARE = 0.3
POOL = 2_000  # messages that each draw takes its examples and batches from
STORED = 600

Rows = list[tuple[str, str]]


def table_of(rows: Rows) -> bayes.Table:
    return bayes.Table.from_rows(data.TEXT, [[text] for text, _ in rows], [label for _, label in rows])


def probabilities_of(live: bayes.Trained, rows: Rows) -> np.ndarray:
    answers = bayes.predict(live.model, table_of(rows), live.words, probabilities=True)
    return answers["probabilities"].to_numpy()


def batches_for(live: bayes.Trained, pool: Rows, new_topic: Rows, size: int, seed: int) -> dict[str, Rows]:
    """An import of each kind. All but the first are rightly labelled."""
    chance = random.Random(seed)
    probabilities = probabilities_of(live, pool)
    ranked = np.sort(probabilities, axis=1)
    least_sure = np.argsort(ranked[:, -1] - ranked[:, -2])
    verdicts = [live.model.labels[place] for place in probabilities.argmax(axis=1)]
    texts, labels = zip(*pool[:size], strict=True)
    return {
        "Shuffled labels": list(zip(texts, chance.sample(labels, size), strict=True)),
        "Drawn at random": pool[:size],
        "Those that it is least sure of": [pool[row] for row in least_sure[:size]],
        "Only its mistakes": [row for row, said in zip(pool, verdicts, strict=True) if row[1] != said][:size],
        "A new label": chance.sample(new_topic, size),
    }


def is_held(live: bayes.Trained, old: Rows, batch: Rows, settings: bayes.Settings) -> bool:
    """Whether a retraining with the batch fails any of the gate's tests, with the dial as it starts."""
    before = live.evaluation
    target = dial.first_target(before.report)
    table = table_of(old + batch)
    new = table.frame[len(old) :].select("number", "label", batch=1)
    weighed = gate.weigh_labels(live.model, list(live.model.labels), probabilities_of(live, batch), new)
    if gate.collected_mistakes(weighed):
        table = table.marking_typical(all_but=weighed["number"].to_list())
        weighed = weighed.clear()
    after = bayes.train(table, settings, assess=False).evaluation
    return bool(
        gate.accuracy_loss(before.outcomes, after.outcomes)
        or gate.contradiction(weighed, after.outcomes)
        or (target and gate.fewer_decided(before, after, target))
    )


def count_held(rows: Rows, new_topic: Rows, settings: bayes.Settings, draws: int) -> Counter[str]:
    """How often each kind of batch is held, over datasets of evenly spaced sizes."""
    held: Counter[str] = Counter()
    for seed, size in enumerate(np.linspace(*SIZES, draws, dtype=int).tolist()):
        drawn = random.Random(seed).sample(rows, POOL)
        old, pool = drawn[:size], drawn[size:]
        live = bayes.train(table_of(old), settings, assess=False)
        batches = batches_for(live, pool, new_topic, round(BATCH_SHARE * size), seed)
        held.update({kind: int(is_held(live, old, batch, settings)) for kind, batch in batches.items()})
    return held


def read_messages(folder: Path) -> tuple[Rows, Rows]:
    """The messages of six queues, and those of a topic that none of the queues has."""
    banking77 = data.Dataset.read(folder)
    intents = json.loads((folder / "queues.json").read_text(encoding="utf-8"))["new_topic"]
    new_topic = banking77.train.filter(pl.col("label").is_in(intents)).select("text", label=pl.lit("New"))
    return data.six_queues(banking77, folder / "queues.json").train.select(HEADER).rows(), new_topic.rows()


def print_disk(rows: Rows) -> None:
    harness.start_installation()
    from django.db import connection

    from classifier.services.background import cleanup
    from classifier.services.classifiers import pinning
    from classifier.services.people import teams
    from tests.support import build

    def kilobytes() -> float:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            return cursor.fetchone()[0] / 1000

    team = teams.create("Benchmark", owner=None)
    dataset = build.dataset(team, [HEADER, *random.Random(0).sample(rows, STORED)], "queues")
    for name, has_meaning in [("By words", False), ("With meaning", True)]:
        empty = kilobytes()
        version = build.model(dataset, name, preset="tuned", meaning=has_meaning).live
        whole = kilobytes() - empty
        build.model(dataset, name)  # since the live version cannot be pruned
        before = kilobytes()
        pinning.prune(version)
        cleanup.clear()
        pruned = whole - (before - kilobytes())
        print(f"{name}, a version of {STORED} messages: {whole:.0f} KB, and {pruned:.0f} KB pruned")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--vectors", type=Path, help="a folder that keeps the encoder's vectors between runs")
    options = parser.parse_args()
    rows, new_topic = read_messages(options.folder / "banking77")

    def print_held(title: str, settings: bayes.Settings) -> None:
        print(f"\n| Held back, of {options.draws} | {title} |\n|---|---|")
        for kind, held in count_held(rows, new_topic, settings, options.draws).items():
            print(f"| {kind} | {held} |", flush=True)

    if "words" in options.only:
        print_held("By words", data.TUNED)
    if "meaning" in options.only:
        with meaning.remembering(options.vectors):
            print_held("With meaning", meaning.WITH_MEANING)
    if "disk" in options.only:
        print_disk(rows)


if __name__ == "__main__":
    main()
