"""A small survey with three questions: a sentiment, themes (several) and an urgency."""

from itertools import product

from classifier import bayes
from classifier.columns import Column
from classifier.models import Example, Origin
from classifier.services.classifiers import training
from classifier.services.data import datasets, examples
from classifier.services.data.questions import answers, questions
from classifier.services.predictions import predicting, stored
from tests.support import build

THEMES = {"Price": "the price and the bill", "Staff": "the staff and nurse", "Waiting": "the wait and queue"}
MOODS = {"Good": "lovely", "Bad": "awful"}
PACES = {"Urgent": "reply immediately", "Normal": "no hurry"}
THEME_SETS = [(), ("Price",), ("Staff",), ("Waiting",), ("Price", "Staff"), ("Staff", "Waiting")]
PILE = {
    25: "lovely lovely the price and the bill",
    26: "awful the staff and nurse and the wait and queue",
    27: "awful awful no hurry",
    28: "zzz",
}


def survey(team, name="survey"):
    """24 examples, each answered for Sentiment (which holds names), Themes and Urgency."""
    dataset = datasets.create(
        team, name=name, description="", columns=[Column("text", "text")], label_column="Sentiment", user=None
    )
    sentiment = dataset.first_question
    themes = questions.add(dataset, "Themes", several=True, user=None).question
    urgency = questions.add(dataset, "Urgency", several=False, user=None).question
    rows = [
        (
            [" ".join([MOODS[mood], *(THEMES[each] for each in its_themes), PACES[pace]])],
            {sentiment: [mood], themes: its_themes, urgency: [pace]},
        )
        for its_themes, mood, pace in product(THEME_SETS, MOODS, PACES)
    ]
    examples.add(dataset, rows, user=None, origin=Origin.IMPORTED)
    return dataset


def answers_to(question):
    """Each live example's answer, by its number."""
    reader = answers.Reader(question)
    return {row.number: reader.answer(row) for row in Example.objects.live(question.dataset)}


def sizes_of(question):
    return dict(question.labels.in_use().values_list("name", "size"))


def trained(dataset, question, **settings):
    """The model of the question with this name. It is Textbook unless the settings say otherwise."""
    chosen = bayes.Settings(**{"preset": "textbook", **settings})
    asked = questions.named(dataset, question)
    return build.finished(training.start(dataset, question=asked, settings=chosen, user=None)).classifier


def survey_with_a_pile(team):
    """The survey, with some examples that nobody has answered."""
    dataset = survey(team)
    examples.add(dataset, [([text], None) for text in PILE.values()], user=None)
    return dataset


def predicted(model):
    """The live version's predictions, once their job has run."""
    model.refresh_from_db()
    build.finished(predicting.start(model.live, user=None))
    return stored.set_of(model.live)
