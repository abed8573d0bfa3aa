"""A pile of unlabelled tickets, with the labels that a person would give them."""

from classifier.services.background import heartbeats
from classifier.services.classifiers.piles import guiding
from classifier.services.data import examples, labels
from classifier.services.data.questions import descriptions, questions
from classifier.services.review import labelling
from tests.support import build, tickets

ROWS = [(f"{text} n{number}", label) for number, (text, label) in enumerate(tickets.rows()[1:91], 1)]
DESCRIPTIONS = {"billing": "a bill or fee", "delivery": "a package or shipment", "login": "signin passphrase"}


def dataset(team):
    return build.dataset(team, [("text", "label"), *((text, "") for text, _ in ROWS)], name="pile")


def describe(dataset, lines=DESCRIPTIONS):
    question = dataset.first_question
    ids = {labels.obtain(question, name, declare=True).pk: line for name, line in lines.items()}
    descriptions.describe(question, ids)


def label(dataset, user, count):
    """Give the right labels to what the queue hands out, while a worker is alive but runs nothing."""
    heartbeats.mark_alive("a worker")
    for _ in range(count):
        guiding.keep_up(dataset.shown_questions, user=user)
        model = questions.main_model(dataset.first_question)
        example = labelling.take_next(dataset, user, model.live if model else None)
        examples.relabel(example, ROWS[example.number - 1][1], user=user)
    guiding.keep_up(dataset.shown_questions, user=user)
