import pytest

from tests.support import piles


@pytest.fixture
def dataset(team):
    return piles.survey_with_a_pile(team)
