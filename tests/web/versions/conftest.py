import pytest

from classifier.services.classifiers import retraining
from tests.support import build, tickets


@pytest.fixture
def dataset(team):
    return build.dataset(team, tickets.rows(), "tickets")


@pytest.fixture
def model(dataset):
    model = build.model(dataset)
    retraining.switch(model, True)
    return model


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")
