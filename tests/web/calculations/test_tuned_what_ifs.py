"""What-ifs on a Tuned model whose words are no independent terms, and comparing two of many labels."""

from dataclasses import replace
from itertools import combinations
from random import Random

import pytest

from classifier import bayes
from classifier.web.calculations.colours import HUES
from tests.bayes import cast
from tests.web.calculations.test_one_story import sheet_of, written

OFFER = "win free prize call now today"


@pytest.fixture(scope="module")
def spam():
    """As Tuned reads text messages: Bernoulli, damped, with a rare label whose texts are long."""
    random = Random(0)
    ham = [" ".join(f"h{random.randrange(300)}" for _ in range(4)) for _ in range(200)]
    offers = [
        " ".join([*random.sample(OFFER.split(), 3), *(f"s{random.randrange(60)}" for _ in range(12))])
        for _ in range(30)
    ]
    labels = ["ham"] * len(ham) + ["spam"] * len(offers)
    trained = cast.textbook(
        cast.TEXT, [[text] for text in ham + offers], labels, event_model="bernoulli", alpha=0.3
    )
    [part] = trained.model.counted
    damped = replace(part, reading=replace(part.reading, damping=0.5, short_text=6.0))
    return replace(trained, model=replace(trained.model, counted=(damped,), biases=(0.0, 0.0)))


def test_words_that_would_change_the_verdict_are_found_whenever_some_of_the_strongest_do(spam):
    found = 0
    for size in range(2, 7):
        for words in combinations(OFFER.split(), size):
            calculation = cast.ask(spam, " ".join(words))
            strongest = [group.word for group in calculation.reasons(most=size)]
            what_ifs = (bayes.WhatIf(struck=frozenset(strongest[:most])) for most in range(1, size))
            others = (bayes.calculate(spam.model, [" ".join(words)], spam.lookup, each) for each in what_ifs)
            if calculation.label == "spam" and any(other.label == "ham" for other in others):
                assert calculation.flip_against().label == "ham"
                found += 1
    assert found > 10


def test_an_alpha_that_changes_tuneds_verdict_says_why(spam):
    moved = sheet_of(spam, OFFER, alpha=10)
    assert moved.calculation.label == "ham"
    assert "At its own α, 0.3, the model says spam" in written(moved)
    assert "At its own α" not in written(sheet_of(spam, OFFER, alpha=0.31))


def test_any_two_of_many_labels_are_compared_in_different_hues():
    names = [f"label{number:02}" for number in range(24)]
    trained = cast.textbook(cast.TEXT, [[name] for name in names], names)
    for rival in names[2:]:
        sheet = sheet_of(trained, "label01", rival=rival)
        assert (sheet.labels[0].colour, sheet.rival.name) == (1, rival)
        assert len({HUES[label.colour % len(HUES)] for label in sheet.shown}) == len(sheet.shown)
