import pytest

from tests.support.delivery_fixtures import mail_server, work  # noqa: F401
from tests.support.project_inboxes import Desk


@pytest.fixture
def desk(team, loopback):
    """It is sorted by Sentiment. Urgency has a model, and Themes has none."""
    return Desk(team)
