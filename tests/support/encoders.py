"""Encoders for tests: a toy that needs no download, and the real one where the environment names it."""

import os
import zlib
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest

from classifier import bayes
from classifier.bayes.meaning import encoders
from tests.support import tickets

# Words that the tickets never use, and that the toy encoder knows to mean the same as those that they do.
SYNONYMS = {
    "billing": ["bill", "fee", "overcharged", "rechnung"],
    "delivery": ["package", "shipment", "postman", "paket"],
    "login": ["passphrase", "signin", "account", "passwort"],
}
_TOPIC_OF = {word: topic for topic in SYNONYMS for word in [*SYNONYMS[topic], *tickets.TOPICS[topic]]}


class Toy(encoders.Source):
    """Gives each word a fixed random direction, most of which the words of one topic share."""

    dimensions = 64

    def __init__(self, digest="toy-1", name="toy"):
        super().__init__(name)
        self.name = name
        self.digest = digest
        self.encoded = []

    @property
    def obstacle(self):
        return ""

    def load(self, progress):
        return self

    def encode(self, texts):
        self.encoded += texts
        sums = np.array([sum(map(self._word, bayes.split(text))) for text in texts]).reshape(
            -1, self.dimensions
        )
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float16)

    def _word(self, word):
        if word in _TOPIC_OF:
            return _direction(word) + 3 * _direction(_TOPIC_OF[word].upper())
        return _direction(word)


def toy_pair():
    """An English toy with a multilingual one beside it, as where CLEARBAYES_ENCODER is unset."""
    english = Toy()
    english.multilingual = Toy("toy-many", "toy-multilingual")
    return english


@cache
def _direction(name):
    return np.random.default_rng(zlib.crc32(name.encode())).normal(size=Toy.dimensions)


@contextmanager
def using(source):
    before = encoders.source()
    encoders.use(source)
    try:
        yield source
    finally:
        encoders.use(before)


@cache
def real():
    """The source that CLEARBAYES_TEST_ENCODER names. A hub's encoder is kept in the user's cache folder."""
    setting = os.environ.get("CLEARBAYES_TEST_ENCODER")
    if not setting:
        pytest.skip(
            f"needs the real encoder: set CLEARBAYES_TEST_ENCODER to {encoders.DEFAULT}, or its folder"
        )
    return encoders.Source(setting)
