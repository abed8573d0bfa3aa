"""A desk that sorts “invoice” as Billing, “parcel” as Delivery and “password” as Account, and mail for it."""

import pytest

from classifier.services.data import label_book
from classifier.services.inbox import inboxes, receiving
from tests.support import build
from tests.support.mail import dovecot

ROWS = [("text", "label"), ("invoice", "Billing"), ("parcel", "Delivery"), ("password", "Account")]


@pytest.fixture
def model(team):
    model = build.model(build.dataset(team, ROWS, "desk"))
    inboxes.start(model)
    inboxes.lift_hold(model)
    return model


@pytest.fixture
def arrive(model):
    """arrive("c", "Thanks!", "a", "b") hands in the mail c, which answers b, which answered a."""

    def arrive(name, body, *earlier, subject="Hello", to=model, **headers):
        ids = [each if "@" in each else f"<{each}@x.example>" for each in earlier]
        if ids:
            headers |= {"In_Reply_To": ids[-1], "References": " ".join(ids)}
            subject = f"Re: {subject}"
        mail = dovecot.mail(body, subject, Message_ID=f"<{name}@x.example>", **headers)
        return receiving.receive_mail(to, bytes(mail), source="api").submission

    return arrive


def places(*submissions):
    """Each message's tray and label, as they are now."""
    for each in submissions:
        each.refresh_from_db()
    book = label_book.read(submissions[0].classifier)
    return [(each.tray, book.name(each.sorted_label_id)) for each in submissions]


def labels_of(*submissions):
    return [label for _, label in places(*submissions)]


def together(*submissions):
    places(*submissions)
    return len({each.conversation_id for each in submissions}) == 1
