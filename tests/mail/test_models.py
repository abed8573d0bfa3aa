"""Tuned reads the message itself, in training and in every way of classifying."""

import json
import random

import pytest

from classifier import bayes
from classifier.columns import Column
from tests import public_data
from tests.support.mail_styles import LANGUAGES, dressed

TEXT = [Column("text", "text")]
TOPICS = {"card": ["card", "pin", "chip"], "refund": ["refund", "money", "back"]}
EARLIER = "Your refund is on its way, and the money will be back soon."


def examples():
    chance = random.Random(0)
    labels = list(TOPICS) * 15
    texts = [
        f"my {' '.join(chance.choices(TOPICS[label], k=3))} n{index}" for index, label in enumerate(labels)
    ]
    return texts, labels


def table(texts, labels=None):
    return bayes.Table.from_rows(TEXT, [[text] for text in texts], labels)


@pytest.fixture(scope="module")
def tuned():
    return bayes.train(table(*examples()), bayes.Settings())


def test_training_counts_nothing_that_is_cut(tuned):
    texts, labels = examples()
    mails = [dressed(text, EARLIER, LANGUAGES["English"])["Outlook HTML"] for text in texts]
    assert bayes.train(table(mails, labels), bayes.Settings()).words["word"].equals(tuned.words["word"])


def test_a_mail_gets_its_messages_answer_singly_and_in_a_batch(tuned):
    mails = list(dressed("my card", EARLIER, LANGUAGES["French"]).values())
    expected = bayes.calculate(tuned.model, ["my card"], tuned.lookup).to_json()
    for text in mails:
        assert bayes.calculate(tuned.model, [text], tuned.lookup).to_json() == expected
    predicted = bayes.predict(tuned.model, table(["my card", *mails]), tuned.words)
    assert predicted["probability"].n_unique() == 1


@pytest.mark.parametrize("settings", [bayes.Settings("textbook"), bayes.Settings(whole_text=True)])
def test_textbook_and_whole_text_cut_nothing(settings):
    trained = bayes.train(table(*examples()), settings)
    assert bayes.calculate(trained.model, [f"my card\n\n> {EARLIER}"], trained.lookup).label == "refund"


@pytest.mark.slow
def test_on_six_queues_no_style_of_mail_costs_over_two_points():
    queues = json.loads(public_data.path("banking77/queues.json").read_text())["queues"]
    queue_of = {intent: queue for queue, intents in queues.items() for intent in intents}

    def sample(name, size):
        rows = [row for row in public_data.rows(f"banking77/{name}.csv") if row["label"] in queue_of]
        chosen = random.Random(0).sample(rows, size)
        return [row["text"].strip() for row in chosen], [queue_of[row["label"]] for row in chosen]

    earlier, labels = sample("train", 600)
    trained = bayes.train(table(earlier, labels), bayes.Settings())
    texts, truth = sample("test", 150)

    def accuracy(inputs):
        predicted = bayes.predict(trained.model, table(inputs), trained.words)["label"]
        return sum(map(str.__eq__, predicted, truth)) / len(truth)

    costs = {}
    plain = accuracy(texts)
    for name, language in LANGUAGES.items():
        mails = [dressed(text, quote, language) for text, quote in zip(texts, earlier, strict=False)]
        costs |= {(name, style): plain - accuracy([each[style] for each in mails]) for style in mails[0]}
    print(f"Plain: {plain:.1%}. The greatest cost of {len(costs)} styles: {max(costs.values()):.1%}")
    assert max(costs.values()) <= 0.02, costs
