"""The error and the margins of shares, on random mixes of the public datasets.

python -m benchmarks.shares FOLDER, where FOLDER has the public datasets. Figures are in per cent.
"""

import argparse
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.accuracy import meaning
from benchmarks.shares import pools, speed
from benchmarks.shares.mixes import Trial
from classifier.bayes import shares

CHECKS = 100
PARTS = ("whole", "groups", "trends", "speed")


def main(folder: Path, parts: list[str], mixes: int, pool: str, cache: Path | None) -> None:
    if cache:
        cache.mkdir(parents=True, exist_ok=True)
    tables: dict[str, list[dict[str, Any]]] = {}
    with meaning.remembering(cache):
        for name, preset, per_label, draws in _cases():
            models = [pools.answered(folder, name, preset, per_label, draw, cache) for draw in range(draws)]
            for title, figures in _measure(models, parts, mixes, pool):
                row = {"dataset": name, "model": preset, "a label": per_label, **figures}
                tables.setdefault(title, []).append(row)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=2):
        for title, rows in tables.items():
            print(title, pl.DataFrame(rows), sep="\n")
    if "speed" in parts:
        speed.run()


def _cases() -> Iterator[tuple[str, str, int, int]]:
    for name, preset in itertools.product(pools.DRAWS, pools.SETTINGS):
        for per_label, draws in pools.DRAWS[name].items():
            yield name, preset, per_label, draws


def _measure(
    models: list[pools.Answered], parts: list[str], mixes: int, pool: str
) -> Iterator[tuple[str, dict[str, float]]]:
    def mean(
        play: Callable[[Trial], pl.DataFrame], times: int, has_held_out: bool = True
    ) -> dict[str, float]:
        trials = [
            Trial(
                shares.record_of(each.model, each.outcomes if has_held_out else None),
                each.pools[pool],
                np.random.default_rng(seed),
            )
            for seed, each in enumerate(models)
        ]
        played = pl.concat(map(play, itertools.islice(itertools.cycle(trials), times)))
        figures = (played.mean() * 100).row(0, named=True)
        return figures | ({"ratio": figures["error"] / figures["counting"]} if "error" in figures else {})

    if "whole" in parts:
        yield "No checks", mean(lambda trial: trial.whole(0), mixes)
        yield f"{CHECKS} checks", mean(lambda trial: trial.whole(CHECKS), mixes)
        yield "Checks, and no held-out examples", mean(lambda trial: trial.whole(CHECKS), mixes // 2, False)
    if "groups" in parts:
        yield "Groups, no checks", mean(lambda trial: trial.groups(0), mixes // 4)
        yield f"Groups, {CHECKS} checks in all", mean(lambda trial: trial.groups(CHECKS), mixes // 4)
        if models[0].model.several and models[0].model.weighted:
            yield "Uncertain groups", mean(Trial.crossed, mixes // 4)
    if "trends" in parts:
        yield "Trends", mean(lambda trial: trial.trends(int(trial.random.choice([0, CHECKS]))), mixes // 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--mixes", type=int, default=200)
    parser.add_argument("--pool", choices=("test", "tuning"), default="test", help="set constants on tuning")
    parser.add_argument(
        "--cache", type=Path, help="a folder in which to keep vectors and answers between runs"
    )
    main(**vars(parser.parse_args()))
