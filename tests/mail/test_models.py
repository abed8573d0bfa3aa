"""Tuned reads the message itself, in training and in every way of classifying."""

import json
import random
from itertools import cycle

import pytest

from classifier import bayes
from classifier.bayes.meaning import factor
from classifier.columns import Column
from tests import public_data
from tests.support.mail.mail_styles import LANGUAGES, dressed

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


def six_queues(name, size):
    queues = json.loads(public_data.path("banking77/queues.json").read_text())["queues"]
    queue_of = {intent: queue for queue, intents in queues.items() for intent in intents}
    rows = [row for row in public_data.rows(f"banking77/{name}.csv") if row["label"] in queue_of]
    chosen = random.Random(0).sample(rows, size)
    return [row["text"].strip() for row in chosen], [queue_of[row["label"]] for row in chosen]


def accuracy_of(trained, texts, truth):
    predicted = bayes.predict(trained.model, table(texts), trained.words)["label"]
    return sum(map(str.__eq__, predicted, truth)) / len(truth)


TITLE = "Head of Card Payments, Transfers and Top Ups"
NOTICE = "We never ask for your PIN or passcode. Exchange rates and fees for a cash withdrawal may change."
SIGNATURES = {
    "usual": f"Best regards,\nDana Whitfield\n{TITLE}\n\n{NOTICE}",
    "long name": f"Best regards,\nDr Dana J. Whitfield MBA\n{TITLE}\n\n{NOTICE}",
    "unknown closing": f"Have a fine week,\nDana Whitfield\n{TITLE}\n\n{NOTICE}",
    "shapeless": f"dana, who looks after card payments, transfers and top ups.\n{NOTICE}",
}


@pytest.mark.slow
def test_on_six_queues_a_signature_costs_at_most_two_points_by_its_shape_or_once_it_has_recurred():
    examples, labels = six_queues("train", 600)
    texts, truth = six_queues("test", 300)
    unseen = bayes.train(table(examples, labels), bayes.Settings(meaning=False), assess=False)
    for index, signature in zip(range(48), cycle(SIGNATURES.values())):
        examples[index] += f"\n\n{signature}"
    seen = bayes.train(table(examples, labels), bayes.Settings(meaning=False), assess=False)

    for trained, too_hard in ((unseen, {"shapeless"}), (seen, set())):
        plain = accuracy_of(trained, texts, truth)
        signed = {
            name: accuracy_of(trained, [f"{text}\n\n{signature}" for text in texts], truth)
            for name, signature in SIGNATURES.items()
        }
        print(f"Plain: {plain:.1%}.", {name: f"{accuracy:.1%}" for name, accuracy in signed.items()})
        assert {name for name, accuracy in signed.items() if accuracy < plain - 0.02} <= too_hard


@pytest.mark.slow
def test_on_six_queues_no_style_of_mail_costs_over_two_points():
    earlier, labels = six_queues("train", 600)
    trained = bayes.train(table(earlier, labels), bayes.Settings())
    texts, truth = six_queues("test", 150)

    def accuracy(inputs):
        return accuracy_of(trained, inputs, truth)

    costs = {}
    plain = accuracy(texts)
    for name, language in LANGUAGES.items():
        mails = [dressed(text, quote, language) for text, quote in zip(texts, earlier, strict=False)]
        costs |= {(name, style): plain - accuracy([each[style] for each in mails]) for style in mails[0]}
    print(f"Plain: {plain:.1%}. The greatest cost of {len(costs)} styles: {max(costs.values()):.1%}")
    assert max(costs.values()) <= 0.02, costs


def test_the_encoder_is_given_no_web_addresses():
    text = "About https://example.org/orders/7 and <https://example.org/help> billed twice"
    for recipe in (bayes.Recipe(), bayes.Recipe(cuts_mail=True)):
        assert factor.text_of([(recipe, text, ())]).split() == ["About", "and", "billed", "twice"]
