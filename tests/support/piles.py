"""The survey, with some examples that nobody has answered."""

from classifier.services.data import examples
from classifier.services.predictions import predicting, stored
from tests.support import build, projects

PILE = {
    25: "lovely lovely the price and the bill",
    26: "awful the staff and nurse and the wait and queue",
    27: "awful awful no hurry",
    28: "zzz",
}


def survey_with_a_pile(team):
    dataset = projects.survey(team)
    examples.add(dataset, [([text], None) for text in PILE.values()], user=None)
    return dataset


def predicted(model):
    """The live version's predictions, once their job has run."""
    model.refresh_from_db()
    build.finished(predicting.start(model.live, user=None))
    return stored.set_of(model.live)
