import pytest

from tests.services.files.tickets import TICKETS
from tests.support import build


@pytest.fixture
def tickets(team):
    return build.dataset(team, TICKETS, "tickets", label="Queue", kinds={"Title": "text", "Seats": "number"})
