"""A small dataset that a model learns well, with two labels that are wrong on purpose."""

import random
from itertools import product

from classifier.models import Example
from classifier.services.data import examples

TOPICS = {
    "billing": ["invoice", "refund", "charge", "payment", "price"],
    "delivery": ["parcel", "courier", "late", "address", "tracking"],
    "login": ["password", "locked", "reset", "code", "username"],
}
FILLER = ["please", "help", "my", "the", "today", "again", "still", "thanks"]
WRONG = {91: "billing", 92: "login"}  # example number -> the right label


def rows():
    chance = random.Random(1)
    sound = [
        (" ".join(chance.choices(words, k=2) + chance.choices(FILLER, k=3)), label)
        for _ in range(30)
        for label, words in TOPICS.items()
    ]
    wrong = [("invoice refund charge payment", "delivery"), ("password locked reset", "billing")]
    vague = [("please help", "billing"), ("help today", "delivery"), ("thanks again", "login")]
    return [("text", "label"), *sound, *wrong, *vague]


def wrongly_labelled():
    """Enough rows about billing, all labelled login, to make a model clearly worse."""
    billing = enumerate(product(TOPICS["billing"], repeat=3))
    return [("text", "label"), *[(" ".join([*words, FILLER[n % 8]]), "login") for n, words in billing]]


def live(dataset, number):
    return Example.objects.live(dataset).get(number=number)


def relabel(dataset, number, label, user=None):
    return examples.relabel(live(dataset, number), label, user=user)
