import pytest

from classifier.services.delivery import destinations
from classifier.services.inbox import decisions
from tests.support.delivery_fixtures import mail_server, model, submit, work  # noqa: F401


@pytest.fixture
def hook(model, receiver):  # noqa: F811
    """hook("name", …) adds a webhook whose path ends in that name."""

    def add(name="all", **choices):
        return destinations.add(model, kind="webhook", address=f"{receiver.url}/{name}", **choices)[0]

    return add


@pytest.fixture
def desk(model, mail_server):  # noqa: F811
    """desk("name", …) adds the mail address name@example.org."""

    def add(name="desk", **choices):
        return destinations.add(model, kind="mail", address=f"{name}@example.org", **choices)[0]

    return add


def arrived(receiver):
    return [
        (post.path.rpartition("/")[2], post.json["type"].partition(".")[2], post.json["data"].get("label"))
        for post in receiver.taken
    ]


def mailed(server):
    """Each mail's recipient, and its label."""
    return [(mail["To"].partition("@")[0], tray_of(mail)) for mail in server.mails]


def tray_of(mail):
    is_withdrawal = mail["X-ClearBayes-Event"] == "submission.withdrawn"
    return ("No longer " if is_withdrawal else "") + mail["X-ClearBayes-Label"]


def correct(submission, label):
    submission.refresh_from_db()
    decisions.review(submission, label, seen=submission.label, user=None)
