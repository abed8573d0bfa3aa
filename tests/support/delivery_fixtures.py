import pytest
from django.utils import timezone

from classifier.models import Delivery, Destination, Submission
from classifier.services.delivery import sending
from classifier.services.inbox import inboxes, receiving
from tests.support.mail import smtp


@pytest.fixture
def model(movie_model, loopback, settings):
    """It sorts “great” as Positive and “pathetic” as Negative, and is unsure of “zebra”."""
    settings.PUBLIC_URL = "https://bayes.example.org"
    inboxes.start(movie_model)
    inboxes.lift_hold(movie_model)
    return movie_model


@pytest.fixture
def submit(model):
    def submit(text, sender="", **extras):
        message = receiving.Message(Submission.Source.API, {"text": text}, extras, sender=sender)
        return receiving.receive(model, message).submission

    return submit


@pytest.fixture
def work(monkeypatch):
    """Does a worker's turns. With `later`, every wait for another attempt is over first."""
    monkeypatch.setattr(sending, "TURN_SECONDS", 600)

    def work(later=False):
        if later:
            Delivery.objects.update(next_attempt=timezone.now())
            Destination.objects.update(not_before=None)
        for pk in Destination.objects.values_list("pk", flat=True):
            sending.take_turn(pk)

    return work


@pytest.fixture
def mail_server(settings):
    with smtp.MailServer() as server:
        yield server.use_in(settings)
