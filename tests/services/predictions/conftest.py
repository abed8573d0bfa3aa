import pytest

from tests.support import projects


@pytest.fixture
def dataset(team):
    return projects.survey_with_a_pile(team)
