"""A made-up model whose probabilities are exactly calibrated, so that the right answers are known."""

import numpy as np
from scipy.special import expit, softmax

from classifier.bayes import shares

LABELS = ("a", "b", "c")
SKEWED = (0.7, 0.25, 0.05)
CLEARNESS = 2.0


def texts(random, size, mix=SKEWED, several=False):
    """The probabilities of a model that takes every label to have a third, and the truth."""
    if several:
        truth = random.random((size, len(LABELS))) < mix
    else:
        truth = random.choice(len(LABELS), size, p=mix)[:, None] == np.arange(len(LABELS))
    scores = CLEARNESS * random.normal(CLEARNESS * truth)
    return expit(scores - CLEARNESS**2 / 2 - np.log(2)) if several else softmax(scores, axis=1), truth


def record(random, held_out=300, several=False, is_calibrated=True):
    thirds = np.full(len(LABELS), 1 / 3)
    probabilities, truth = texts(random, held_out, thirds, several)
    thresholds = np.full(len(LABELS), 0.5) if several else None
    return shares.ModelRecord(LABELS, thresholds, thirds, probabilities, truth * 1.0, is_calibrated)


def answers(truth, known, several=False):
    """People's labels for the first so many texts."""
    lists = [[label for label, applies in zip(LABELS, row, strict=True) if applies] for row in truth[:known]]
    return [each if several else each[0] for each in lists] + [None] * (len(truth) - known)


def estimate(model, probabilities, truth, checks=0, groups=None):
    given = answers(truth, checks, model.several)
    checked = np.arange(len(truth)) < checks
    return shares.estimate(model, shares.summarise(model, probabilities, given, checked, groups))


def figures(group, name="share"):
    return np.array([getattr(each, name) for each in group.shares])


def holds(group, truth):
    actual = truth.mean(axis=0)
    return (figures(group, "low") <= actual) & (actual <= figures(group, "high"))
