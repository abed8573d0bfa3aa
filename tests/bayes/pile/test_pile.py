from dataclasses import replace

import numpy as np
import pytest

from classifier.bayes.meaning import factor
from classifier.bayes.pile import central, weighing
from classifier.bayes.pile.curves import Points

NONE = np.empty(0, int)


def blobs(sizes, seed=0, dimensions=16):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(seed).normal(scale=0.15, size=(len(truth), dimensions))
    return factor.unit_rows(np.eye(dimensions)[truth] + noise), truth


@pytest.fixture
def points():
    examples, truth = blobs([4, 4, 4])
    unlabelled, _ = blobs([30, 30, 30], seed=1)
    return Points(3, examples, truth, np.arange(12), unlabelled, np.empty((0, 16)), NONE)


def test_the_first_central_texts_are_one_from_each_group_the_largest_first():
    vectors, truth = blobs([10, 40, 20])
    assert truth[central.order(vectors, np.zeros(70, bool), 3)].tolist() == [1, 2, 0]


def test_a_group_that_has_labelled_texts_waits_its_turn():
    vectors, truth = blobs([10, 40, 20])
    is_labelled = np.isin(np.arange(70), range(10, 20))
    assert truth[central.order(vectors, is_labelled, 2)].tolist() == [2, 0]


def test_copies_and_blank_texts_are_never_central():
    vectors = np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 0.0]])
    assert central.order(vectors, np.zeros(3, bool), 3) == [0]


@pytest.mark.parametrize("pile_weight", [0.0, 1.0])
def test_a_held_out_label_does_not_come_back_to_its_example_or_a_copy(points, pile_weight):
    points = replace(points, groups=np.array([0, 0, *range(2, 12)]))
    relabelled = replace(points, truth=np.array([2, 2, *points.truth[2:]]))
    before, after = points.held_out(pile_weight), relabelled.held_out(pile_weight)
    assert after[:2] == pytest.approx(before[:2])
    assert after[2:] != pytest.approx(before[2:])


def test_descriptions_alone_sort_the_pile(points):
    described = replace(points, descriptions=np.eye(16)[:3], described=np.arange(3))
    fresh, truth = blobs([20, 20, 20], seed=2)
    assert (factor.log_factors(fresh, *described.curves(NONE, 1.0)).argmax(axis=1) == truth).all()


def test_the_pile_has_no_say_unless_held_out_examples_gain_by_it(points):
    def distance_from(best):
        return lambda logs: np.abs(logs - points.held_out(best)).sum(axis=1)

    assert weighing.choose(points, lambda logs: np.zeros(12)).pile_weight == 0
    assert weighing.choose(points, distance_from(0.0)).pile_weight == 0
    assert weighing.choose(points, distance_from(1.0)).pile_weight == 1
