import pytest

from tests.support import projects


@pytest.fixture
def survey(team):
    return projects.survey(team)


@pytest.fixture
def sentiment(survey):
    return projects.trained(survey, "Sentiment", preset="textbook")


@pytest.fixture
def urgency(survey, sentiment):
    return projects.trained(survey, "Urgency", preset="textbook")


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")
