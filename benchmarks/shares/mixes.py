"""Random mixes of a pool's texts, and how the estimates of their shares fare."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmarks.shares.pools import Pool
from classifier.bayes import shares

TEXTS = 1_000
GROUP_SIZES = (30, 70, 150, 250, 500)
PERIODS = 12
A_PERIOD = 250


@dataclass(frozen=True)
class Trial:
    """One model, with a pool of texts that it has answered."""

    record: shares.ModelRecord
    pool: Pool
    random: np.random.Generator

    def mix(self) -> np.ndarray:
        """Give each text's chance of being drawn. Any mix of one label is as likely as any other.

        With several labels, each is given a random weight, and a text has the mean of its labels'.
        """
        truth = self.pool.truth
        weights = self.random.exponential(size=truth.shape[1])
        if self.record.several:
            chances = np.where(truth.any(axis=1), truth @ weights / np.maximum(truth.sum(axis=1), 1), 1)
        else:
            chances = truth @ (weights / truth.sum(axis=0))
        return chances / chances.sum()

    def draw(self, chances: np.ndarray, size: int) -> np.ndarray:
        return self.random.choice(len(chances), size, p=chances)

    def estimate(self, groups: list[np.ndarray], checks: int) -> shares.Estimate:
        """Estimate the shares of groups of the pool's rows, of which so many are checked at random."""
        rows = np.concatenate(groups)
        checked = self.random.permutation(len(rows)) < checks
        labels = np.array(self.record.labels)
        answers: list = [None] * len(rows)  # type: ignore[type-arg]
        for place in np.flatnonzero(checked):
            given = labels[self.pool.truth[rows[place]]].tolist()
            answers[place] = given if self.record.several else given[0]
        places = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        sums = shares.summarise(self.record, self.pool.probabilities[rows], answers, checked, places)
        return shares.estimate(self.record, sums)

    def judge(self, group: shares.Group, rows: np.ndarray) -> pl.DataFrame:
        """Set each label's estimate beside the truth. Counting is of the model's verdicts on every text."""
        truth = self.pool.truth[rows].mean(axis=0)
        share, low, high = np.array([(each.share, each.low, each.high) for each in group.shares], float).T
        counted = self.record.verdicts(self.pool.probabilities[rows]).mean(axis=0)
        return pl.DataFrame(
            {
                "counting": np.abs(counted - truth),
                "error": np.abs(share - truth),
                "margin": (high - low) / 2,
                "held": (low - 1e-9 <= truth) & (truth <= high + 1e-9),
            }
        )

    def whole(self, checks: int) -> pl.DataFrame:
        """Judge one mix."""
        rows = self.draw(self.mix(), TEXTS)
        return self.judge(self.estimate([rows], checks).whole, rows)

    def groups(self, checks: int) -> pl.DataFrame:
        """Judge groups of several sizes, each half a common mix and half its own."""
        common = self.mix()
        groups = [self.draw((common + self.mix()) / 2, size) for size in GROUP_SIZES]
        estimate = self.estimate(groups, checks)
        return pl.concat(self.judge(*each) for each in zip(estimate.groups, groups, strict=True))

    def trends(self, checks: int) -> Iterator[bool]:
        """Say whether a change is found in a steady mix, then a difference, then a real rise.

        The rise is of the label nearest to a tenth, whose odds double from half way.
        """
        chances = self.mix()
        earlier = [self.draw(chances, A_PERIOD) for _ in range(PERIODS)]
        steady = self.estimate(earlier, checks)
        yield bool(shares.changes(steady))
        yield bool(shares.differences(steady))
        rising = np.abs(chances @ self.pool.truth - 0.1).argmin()
        doubled = chances * (1 + self.pool.truth[:, rising])
        later = [self.draw(doubled / doubled.sum(), A_PERIOD) for _ in range(PERIODS // 2)]
        found = shares.changes(self.estimate(earlier[: PERIODS // 2] + later, checks))
        yield any(each.is_higher and each.label == self.record.labels[rising] for each in found)
