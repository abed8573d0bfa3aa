"""Random mixes of a pool's texts, and how the estimates of their shares fare."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from benchmarks.shares.pools import Pool
from classifier.bayes import shares

TEXTS = 1_000
GROUP_SIZES = (30, 70, 150, 250, 500)
CROSSED = 8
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
        answers: list[Any] = [None] * len(rows)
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

    def crossed(self) -> pl.DataFrame:
        """Judge the other labels' shares among the texts that probably have each of the commonest."""
        rows = self.draw(self.mix(), TEXTS)
        probabilities, truth = self.pool.probabilities[rows], self.pool.truth[rows]
        commonest = np.argsort(-self.record.priors)[:CROSSED]
        memberships = shares.memberships(self.record, probabilities)[1][:, commonest]
        sums = shares.summarise(self.record, probabilities, groups=memberships)
        estimate = shares.estimate(self.record, sums, shares.summarise(self.record, probabilities)[0])
        verdicts = self.record.verdicts(probabilities)
        frames = []
        for label, group in zip(commonest, estimate.groups, strict=True):
            counted = verdicts[verdicts[:, label]].mean(axis=0)
            counting = np.abs(counted - truth[truth[:, label]].mean(axis=0))
            judged = self.judge(group, rows[truth[:, label]]).with_columns(counting=counting)
            frames.append(judged.filter(pl.int_range(pl.len()) != label))
        return pl.concat(frames)

    def trends(self, checks: int) -> pl.DataFrame:
        """Say whether a change is found in a steady mix, then a difference, then a real rise.

        The rise is of the label nearest to a tenth, whose odds double from half way.
        """
        chances = self.mix()
        earlier = [self.draw(chances, A_PERIOD) for _ in range(PERIODS)]
        steady = self.estimate(earlier, checks)
        rising = np.abs(chances @ self.pool.truth - 0.1).argmin()
        doubled = chances * (1 + self.pool.truth[:, rising])
        later = [self.draw(doubled / doubled.sum(), A_PERIOD) for _ in range(PERIODS // 2)]
        found = shares.changes(self.estimate(earlier[: PERIODS // 2] + later, checks))
        risen = [each.label for each in found if each.is_higher]
        return pl.DataFrame(
            {
                "false change": bool(shares.changes(steady)),
                "false difference": bool(shares.differences(steady)),
                "rise found": self.record.labels[rising] in risen,
            }
        )
