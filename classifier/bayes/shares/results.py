"""Shares and their working, as plain numbers. Every share is from 0 to 1."""

from dataclasses import dataclass
from typing import Literal

FEWEST_TEXTS = 20

Basis = Literal["people", "checks", "held_out", "none"]


@dataclass(frozen=True)
class Share:
    """One label in one group: `share` = `counted` + `prior_correction` + `check_correction`.

    - low, high: the 95% interval, or None if nothing shows how wrong the model may be
    - by_people, by_model: how many texts each gave the label. `counted` is their sum ÷ the group's texts
    - model_prior, prior: the share that the model in effect assumes, and the one that these texts suggest
    - prior_correction: from adding up probabilities under that prior, less the part drawn back to counting
    - check_error: the mean, over the group's checks, of the truth (1 or 0) less the probability
    - chance: the variance that the share would have among other texts from the same source, ÷ that of
      as many texts labelled by people. It is None if the share cannot be compared with another
    - model_error: the standard error of the model's part, per unlabelled text, that all groups have in common
    """

    label: str
    share: float
    low: float | None
    high: float | None
    by_people: float
    by_model: float
    counted: float
    model_prior: float
    prior: float
    prior_correction: float
    check_error: float
    check_correction: float
    chance: float | None
    model_error: float

    @property
    def margin(self) -> float | None:
        """The distance to the further end of the interval."""
        if self.low is None or self.high is None:
            return None
        return max(self.share - self.low, self.high - self.share)


@dataclass(frozen=True)
class Group:
    """A group's shares, in the order of `Estimate.labels`. `checks` are among the `labelled`.

    `basis` is what the margins rest on. With "people", every text is labelled. With "none", there are none.
    """

    texts: float
    labelled: float
    checks: float
    basis: Basis
    shares: tuple[Share, ...]

    @property
    def is_too_small(self) -> bool:
        """Whether there are too few texts for the shares to say anything."""
        return self.texts < FEWEST_TEXTS


@dataclass(frozen=True)
class Estimate:
    """The shares of all the texts, and of each group in the order given.

    `probabilities` says how the model's were used: as they are, after calibrating them on the `held_out`
    examples, or not at all, in which case its verdicts were counted.
    """

    labels: tuple[str, ...]
    several: bool
    whole: Group
    groups: tuple[Group, ...]
    held_out: int
    probabilities: Literal["calibrated", "recalibrated", "counted"]
