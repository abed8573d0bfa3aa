"""Which new versions would sort worse, over many draws."""

import random

import numpy as np
import polars as pl
import pytest

from benchmarks import retraining
from benchmarks.accuracy.data import TEXTBOOK, TUNED
from classifier import bayes
from classifier.bayes.assessment import gate
from tests import public_data

SHUFFLED = "Shuffled labels"


def generated(labels, count):
    """Each text has three words of its own label's topic, and four of any."""
    chance = random.Random(0)
    topics = {label: [f"{label}{letter}" for letter in "abcdefghijkl"] for label in labels}
    every_word = [word for words in topics.values() for word in words]
    drawn = chance.choices(labels, k=count)
    return [
        (" ".join(chance.choices(topics[each], k=3) + chance.choices(every_word, k=4)), each)
        for each in drawn
    ]


@pytest.mark.slow
def test_shuffled_labels_are_held_and_right_ones_are_not_over_twenty_draws():
    rows = generated(["bill", "bug", "login", "parcel"], retraining.POOL)
    held = retraining.count_held(rows, generated(["legal"], 200), TEXTBOOK, draws=20)
    assert held[SHUFFLED] >= 19
    for kind in ("Drawn at random", "Those that it is least sure of", "A new label"):
        assert held[kind] <= 1, kind


@pytest.mark.slow
def test_so_it_is_with_tuned_on_six_queues():
    rows, new_topic = retraining.read_messages(public_data.path("banking77"))
    held = retraining.count_held(rows, new_topic, TUNED, draws=4)
    assert held.pop(SHUFFLED) == 4
    assert held.total() <= 1


def outcomes(*groups):
    """From (how many, label, predicted), numbered in order."""
    rows = [(label, predicted) for size, label, predicted in groups for _ in range(size)]
    frame = pl.DataFrame(rows, ["label", "predicted"], orient="row").with_row_index("number")
    return frame.with_columns(probability=0.9, typical=True)


BEFORE = outcomes((50, "a", "a"), (50, "b", "b"))


def test_a_loss_counts_only_on_typical_examples():
    after = outcomes((30, "a", "a"), (20, "a", "b"), (50, "b", "b"))
    assert gate.accuracy_loss(BEFORE, after) == gate.Loss(100, 1.0, 0.8)
    assert (
        gate.accuracy_loss(BEFORE, after.with_columns(typical=pl.col("label") == pl.col("predicted"))) is None
    )


def test_a_new_label_may_take_from_one_old_label_but_not_from_all():
    from_one = outcomes((30, "a", "a"), (20, "a", "new"), (50, "b", "b"), (30, "new", "new"))
    from_all = outcomes(
        (30, "a", "a"), (20, "a", "new"), (30, "b", "b"), (20, "b", "new"), (30, "new", "new")
    )
    assert gate.accuracy_loss(BEFORE, from_one) is None
    assert gate.accuracy_loss(BEFORE, from_all)


def test_a_moved_border_is_excused_only_if_the_new_version_follows_it():
    followed = outcomes((20, "a", "a"), (15, "a", "b"), (15, "b", "b"), (50, "b", "b"))
    not_followed = outcomes((20, "a", "a"), (15, "a", "b"), (15, "b", "a"), (50, "b", "b"))
    assert gate.accuracy_loss(BEFORE, followed) is None
    assert gate.accuracy_loss(BEFORE, not_followed)


def test_a_large_honest_batch_does_not_hide_a_small_random_one():
    after = outcomes((100, "a", "a"), (20, "b", "a"))
    is_random = pl.col("label") == "b"
    weighed = after.with_columns(
        batch=is_random,
        disputed=is_random,
        log_odds=pl.when(is_random).then(1).otherwise(-1),
        runner_up_log_odds=0.0,
    )
    assert gate.contradiction(weighed, after) == gate.Contradiction(20, 20)


@pytest.mark.parametrize(
    ("probabilities", "labels", "is_held"),
    [
        ([0.9, 0.098, 0.001, 0.001], "b" * 21, False),
        ([0.9, 0.098, 0.001, 0.001], "bcd" * 7, True),
        ([1.0, 0.0, 0.0, 0.0], "b" * 21, True),
        ([0.9, 0.1], "b" * 21, True),
    ],
)
def test_disputed_labels_pass_if_they_are_the_runner_up_among_several(probabilities, labels, is_held):
    names = list("abcd"[: len(probabilities)])
    live = bayes.train(retraining.table_of([(name, name) for name in names]), TEXTBOOK, assess=False).model
    after = outcomes(*((1, label, "a") for label in labels))
    new = after.select("number", "label", batch=1)
    weighed = gate.weigh_labels(live, names, np.tile(probabilities, (len(labels), 1)), new)
    assert gate.contradiction(weighed, after) == (gate.Contradiction(21, 21) if is_held else None)
