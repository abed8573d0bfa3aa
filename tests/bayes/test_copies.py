"""Near-copies are held out together, so that the estimate is one of accuracy on new templates."""

from random import Random

import pytest

from classifier import bayes
from classifier.bayes import copies
from tests.bayes.cast import TEXT

OTHERS = ["one", "two", "three", "four", "five", "six"]


def templates(count, fillings, seed):
    """Each template has five words of its own, and one that gives its label three times in four."""
    random = Random(seed)
    rows = []
    labels = []
    for number in range(count):
        label = ["refund", "delivery"][number % 2]
        hint = label if number % 8 < 6 else ["delivery", "refund"][number % 2]
        words = " ".join("".join(random.choices("bcdfghjklmnpqrstvwxz", k=2)) * 2 for _ in range(5))
        for _ in range(fillings):
            rows.append([f"{words} {hint} order AB-{random.randrange(10**6)} £{random.randrange(500)}"])
            labels.append(label)
    return bayes.Table.from_rows(TEXT, rows, labels)


@pytest.mark.slow
@pytest.mark.parametrize("preset", bayes.PRESETS)
def test_the_estimate_on_a_template_set_is_its_accuracy_on_new_templates(preset, monkeypatch):
    monkeypatch.setattr("classifier.bayes.tuned.folds.NESTED_EXAMPLES", 0)
    trained = bayes.train(templates(1_200, 3, seed=0), bayes.Settings(preset))
    on_new_templates = bayes.evaluate(trained.model, templates(3_000, 1, seed=1), trained.words)

    assert trained.evaluation.report["accuracy"] == pytest.approx(
        on_new_templates.report["accuracy"], abs=0.03
    )


@pytest.mark.parametrize(
    ("one", "other", "together"),
    [
        ("Invoice 17 of 3/4/2026 is now due", "Invoice 9001 of 12/11/2025 is now due", True),
        ("订单12345已经发货", "订单678已经发货", True),
        ("订单12345已经发货", "退款678还没收到", False),
        ("error 404", "error 500", False),
        ("Invoice 17 is now due", "Invoice 17 is now paid", False),
    ],
)
def test_texts_are_near_copies_when_only_their_numbers_differ(one, other, together):
    table = bayes.Table.from_rows(TEXT, [[text] for text in (one, other, *OTHERS)])
    assert (copies.copy_groups(table)[1] == 0) == together


def test_a_template_that_is_a_whole_label_is_not_held_out_whole():
    rows = [
        [f"{words} number {number}"] for number in range(9) for words in ("we sent parcel", "we paid bill")
    ]
    table = bayes.Table.from_rows(TEXT, rows, ["delivery", "billing"] * 9)
    assert bayes.train(table, bayes.Settings("textbook")).evaluation.report["accuracy"] == 1


def test_a_template_whose_numbers_decide_the_label_has_no_near_copies():
    rows = [[f"I give it {stars} stars, order {order}"] for order in range(5) for stars in (1, 5)]
    table = bayes.Table.from_rows(TEXT, rows + [[text] for text in OTHERS], ["bad", "good"] * 8)
    assert copies.copy_groups(table).tolist() == list(range(16))


def test_a_version_counts_the_real_texts_of_near_copies():
    table = templates(24, 3, seed=0)
    trained = bayes.train(table, bayes.Settings())
    numbers = {word for text in table.cells(0) for word in bayes.split(text) if word.isdigit()}
    assert numbers <= set(trained.words["word"])


@pytest.mark.parametrize("ending", ["\n\n-- \n{}", "\n\nOn Monday, {} <desk@example.org> wrote:\n> hello"])
def test_mails_that_are_the_same_once_cut_are_held_out_together(ending):
    random = Random(0)
    words = [f"w{first}{second}" for first in "abcdefghij" for second in "abcdefghij"]
    texts = [" ".join(random.sample(words, 7)) for _ in range(24)]
    rows = [[text + ending.format(name)] for text in texts for name in ("Ann", "Bob", "Cid")]
    labels = ["ab"[row // 3 % 2] for row in range(len(rows))]  # which the words say nothing of
    table = bayes.Table.from_rows(TEXT, rows, labels)

    assert len(set(copies.align(table).groups)) == len(rows)
    assert bayes.train(table, bayes.Settings()).evaluation.report["accuracy"] < 0.8
