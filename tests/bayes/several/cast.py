"""A small survey whose comments have any number of themes."""

import json
from functools import cache
from random import Random

from classifier import bayes
from classifier.bayes import several
from classifier.bayes.stored import model_file
from tests.bayes.cast import MIXED
from tests.support.encoders import Toy, using

THEMES = {"delay": ["late", "parcel"], "money": ["refund", "charged"], "staff": ["rude", "manner"]}
SETTINGS = {
    "textbook": bayes.Settings("textbook"),
    "bernoulli": bayes.Settings("textbook", event_model="bernoulli", priors="uniform", stop_words=["word1"]),
    "unsmoothed": bayes.Settings("textbook", alpha=0, pairs=True),
    "tuned": bayes.Settings(meaning=False),
    "tuned bernoulli": bayes.Settings(meaning=False, event_model="bernoulli"),
    "meaning": bayes.Settings(meaning=True),
}
ODD_INPUTS = [
    ["late late parcel, and rude!", None, "firm", "50"],
    ["refunds zebra", None, "unheard of", "many"],
    [None, None, None, None],
    ["?!", None, None, "3"],
    ["late"],
]


def survey(size, seed=0):
    """Rows for MIXED and their labels. Words show the themes, a category "big" and a number "crowd"."""
    random, rows, labels = Random(seed), [], []
    for _ in range(size):
        themes = [theme for theme in THEMES if random.random() < 0.3]
        words = ["word" + random.choice("1abcdefghijk") for _ in range(random.randint(2, 5))]
        words += [random.choice(THEMES[theme]) for theme in themes if random.random() < 0.95]
        random.shuffle(words)
        plan = random.choice(["free", "team", "firm", None])
        seats = random.randrange(60)
        rows.append([" ".join(words), None, plan, str(seats)])
        labels.append(themes + ["big"] * (plan == "firm") + ["crowd"] * (seats >= 45))
    return rows, labels


def table_of(size, seed=0):
    return bayes.Table.from_rows(MIXED, *survey(size, seed))


@cache
def trained_as(name):
    """The survey's model, with one label on every example and another on only one."""
    rows, labels = survey(120)
    labels = [[*each, "always"] for each in labels]
    labels[0].append("once")
    with using(Toy()):
        return several.train(bayes.Table.from_rows(MIXED, rows, labels), SETTINGS[name])


def document(trained):
    """A model's portable file, as JSON that a test can change."""
    model = trained.model.to_json()
    rows = trained.words.select("column", "word", "total", "counts", "weights").iter_rows()
    return {
        "format": model_file.FORMAT,
        "format_version": model_file.format_version_of(model),
        "name": "themes",
        "model": model,
        "word_counts": [json.loads(model_file.spell_several_row(*row)) for row in rows],
    }
