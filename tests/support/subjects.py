"""Unlabelled texts on three subjects, and their topics."""

import random

from classifier.services.topics import finding, trees
from tests.support import build, tickets

EACH = 9


def texts():
    """The text with the number n is on the subject at (n - 1) % 3."""
    chance = random.Random(2)
    return [
        f"Hello, {words[0]} and {' or '.join(chance.sample(words[1:], 2))}, order {number}. Thanks"
        for number in range(EACH)
        for words in tickets.TOPICS.values()
    ]


def dataset(team, labels=(None, None, None)):
    rows = [(text, labels[place % 3] or "") for place, text in enumerate(texts())]
    return build.dataset(team, [("text", "label"), *rows], "pile", label="label", kinds={"text": "text"})


def searched(dataset):
    dataset.refresh_from_db()
    build.finished(finding.start(dataset, user=None))
    return trees.latest(dataset)


def key_about(tree, word):
    return next(each.topic.key for each in trees.describe(tree) if word in each.phrases)
