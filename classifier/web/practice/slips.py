"""The usual slips, and the numbers that each of them leads to."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from classifier import bayes

NO_SMOOTHING = (
    "It looks as if you left out the smoothing: add α to the count, and to the total for each outcome."
)
WRONG_SIZE = (
    "It looks as if you used the wrong vocabulary size. It is the number of different words (or values) "
    "in the training table, over all the labels; for Bernoulli, 2."
)
EXAMPLES_FOR_WORDS = "It looks as if you counted examples, where this model counts words with their repeats."
WORDS_FOR_EXAMPLES = "It looks as if you counted words, where this counts examples."
ALL_LABELS = "It looks as if you counted it in all the labels together, and not only in this one."
NO_PRIOR = "It looks as if you left out the prior."
NO_REPEATS = "It looks as if you used a repeated word only once. Its factor counts each time."
NO_ABSENT_WORDS = "It looks as if you left out the absent words, which Bernoulli counts too."
VARIANCE_OVER_N = "It looks as if you divided the variance by n. A sample's variance is divided by n − 1."
DEVIATION_FOR_VARIANCE = "It looks as if you used the standard deviation. The variance is its square."
NOT_NORMALISED = "That is the score, not yet normalised. Divide it by the sum of all the scores."


class Slip(NamedTuple):
    """One way to go wrong, made alike for every word and label. `way` tells those of one message apart."""

    message: str
    way: str = ""


Outcomes = dict[Slip, float]


class Counts(NamedTuple):
    """Numbers near one fraction that could be taken for its own.

    `sizes` names numbers that could be taken for V. `examples_with` is the label's examples with the word,
    and `in_all_labels` its count over all the labels.
    """

    examples: int
    sizes: Mapping[str, int]
    examples_with: int | None = None
    counts_words: bool = False
    in_all_labels: int | None = None


def of_fraction(ratio: bayes.Ratio, near: Counts) -> Outcomes:
    """What each slip makes of a smoothed fraction."""
    count = ratio.count
    alpha = ratio.alpha
    smoothed_total = ratio.total + alpha * ratio.size
    halves: dict[Slip, tuple[float, float]] = {Slip(NO_SMOOTHING): (count, ratio.total)}
    if near.counts_words:
        with_word = count if near.examples_with is None else near.examples_with
        halves[Slip(EXAMPLES_FOR_WORDS, "count")] = (with_word + alpha, smoothed_total)
        for name, top in (("words", count), ("examples", with_word)):
            halves[Slip(EXAMPLES_FOR_WORDS, f"{name}, V")] = (top + alpha, near.examples + alpha * ratio.size)
            halves[Slip(EXAMPLES_FOR_WORDS, f"{name}, 2")] = (top + alpha, near.examples + alpha * 2)
    halves[Slip(NO_SMOOTHING, "of the total")] = (count + alpha, ratio.total)
    sizes = {**near.sizes, "one": 1, "one fewer": ratio.size - 1, "one more": ratio.size + 1}
    for name, size in sizes.items():
        halves[Slip(WRONG_SIZE, name)] = (count + alpha, ratio.total + alpha * size)
    if near.in_all_labels is not None:
        halves[Slip(ALL_LABELS)] = (near.in_all_labels + alpha, smoothed_total)
    if ratio.inverted:
        return {slip: bottom / top for slip, (top, bottom) in halves.items() if top}
    return {slip: top / bottom for slip, (top, bottom) in halves.items() if bottom}


def of_absent_words(groups: Sequence[bayes.AbsentWords]) -> Outcomes:
    """What each slip makes of Bernoulli's product over the absent words."""
    unsmoothed = math.prod((group.ratio.count / group.ratio.total) ** group.words for group in groups)
    return {Slip(NO_SMOOTHING): unsmoothed, Slip(NO_ABSENT_WORDS): 1.0}


def of_variance(bell: bayes.Bell) -> Outcomes:
    """What each slip makes of a variance."""
    outcomes = {Slip(DEVIATION_FOR_VARIANCE): bell.deviation}
    if bell.examples > 1 and bell.variance:
        outcomes[Slip(VARIANCE_OVER_N)] = bell.variance * (bell.examples - 1) / bell.examples
    return outcomes


def of_density(bell: bayes.Bell) -> Outcomes:
    """What each wrong variance makes of a density."""
    gap = bell.value - bell.mean
    return {
        slip: math.exp(-gap * gap / (2 * variance)) / math.sqrt(2 * math.pi * variance)
        for slip, variance in of_variance(bell).items()
        if variance
    }


def of_score(working: bayes.Working, prior: Outcomes, factors: Sequence[Outcomes]) -> Outcomes:
    """Carry each slip in the prior or in the factors, which follow `working.terms`, through to the score."""
    right_prior = 1.0 if working.prior is None else float(working.prior)

    def product(slip: Slip) -> float:
        result = 1.0
        for term, outcomes in zip(working.terms, factors, strict=True):
            times = 1 if slip.message == NO_REPEATS else term.times
            result *= math.prod([outcomes.get(slip, term.decimal or 0.0)] * times)
        return result

    carried = [slip for outcomes in (prior, *factors) for slip in outcomes]
    scores = {Slip(NO_PRIOR): product(Slip(NO_PRIOR))}
    for slip in dict.fromkeys([Slip(NO_REPEATS), *carried]):
        scores[slip] = prior.get(slip, right_prior) * product(slip)
    return scores


def of_posterior(working: bayes.Working, scores: Mapping[str, tuple[float, Outcomes]]) -> Outcomes:
    """Carry each slip through to a label's probability. `scores` has each label's, right and wrong."""
    score, wrong_scores = scores[working.label]
    outcomes = {Slip(NOT_NORMALISED): score}
    for slip, wrong in wrong_scores.items():
        if evidence := sum(others.get(slip, right) for right, others in scores.values()):
            outcomes[slip] = wrong / evidence
    return outcomes
