"""An erased message cannot come back through the API. test_mailboxes.py tries a mailbox."""

import hashlib
import importlib

import pytest
from django.apps import apps

from classifier.models import ErasedDigest, Example, Role, Submission
from classifier.services import message_deletion
from classifier.services.inbox import decisions, erased_messages, receiving
from classifier.services.operations.erasure import erasing
from classifier.services.operations.erasure.phrases import Phrase
from tests.support import build
from tests.support.api import caller, fault

pytestmark = pytest.mark.django_db(transaction=True)

MAIL = (
    b"From: Ann Lee <ann@example.org>\r\nDate: Mon, 02 Mar 2026 09:15:00 +0000\r\n"
    b"Message-ID: <1@example.org>\r\nSubject: Any news?\r\n\r\nA good film.\r\n"
)


def erase(team, typed="ann@example.org"):
    return build.finished(erasing.start(team, Phrase(typed), user=None))


def hand_in(model, raw, external_id=None):
    return receiving.receive_mail(model, raw, source="api", external_id=external_id).submission


def test_an_erased_mail_is_refused_by_any_model_under_any_id_but_a_new_one_arrives(team, cast, movie_model):
    hand_in(movie_model, MAIL, "T-1")
    second = build.model(movie_model.dataset, "second")
    erase(team)
    for model in (movie_model, second):
        with pytest.raises(erased_messages.Erased):
            hand_in(model, b"Received: by another.example\r\n" + MAIL)
    assert not Submission.objects.exists()
    assert hand_in(movie_model, MAIL.replace(b"<1@", b"<2@")).sender == "ann@example.org"
    assert hand_in(build.model(build.dataset(cast.other_team)), MAIL).sender == "ann@example.org"
    assert all(len(bytes.fromhex(each.digest)) == 32 for each in ErasedDigest.objects.all())


def test_a_mail_stays_out_when_only_its_example_was_left_to_erase(team, movie_model):
    decisions.review(hand_in(movie_model, MAIL), "Positive", seen=None, user=None)
    message_deletion.delete(Submission.objects.all())
    assert erase(team, "Ann Lee").result["erased"] == {"example": 1}
    with pytest.raises(erased_messages.Erased):
        hand_in(movie_model, MAIL)


def test_a_mail_that_an_earlier_release_took_by_the_api_stays_out(team, movie_model):
    hand_in(movie_model, MAIL)
    Submission.objects.update(mail_digest=hashlib.sha256(MAIL).hexdigest())
    erase(team)
    with pytest.raises(erased_messages.Erased):
        hand_in(movie_model, MAIL, "T-9")


def test_a_program_that_repeats_an_erased_submission_is_told_so(team, movie_model):
    call, body = caller(team, Role.LABELLER), {"text": "good", "extras": {"email": "ann@example.org"}}
    call("post", "/models/movies/submissions", {**body, "external_id": "T-1"})
    erase(team)
    assert fault(call("post", "/models/movies/submissions", {**body, "external_id": "T-1"})) == (409, None)
    assert call("post", "/models/movies/submissions", {**body, "external_id": "T-2"}).status_code == 201


def test_a_mail_that_an_earlier_release_read_from_a_mailbox_stays_out(team, movie_model):
    written = (
        b'["<1@example.org>", "ann@example.org", "Mon, 02 Mar 2026 09:15:00 +0000", '
        b'"Any news?\\n\\nA good film.", []]'
    )
    hand_in(movie_model, MAIL)
    Submission.objects.update(mail_digest=hashlib.sha256(written).hexdigest())
    erase(team)
    with pytest.raises(erased_messages.Erased):
        hand_in(movie_model, MAIL, "T-9")


def test_an_upgrade_gives_stored_examples_the_senders_of_their_messages(team, movie_model):
    taught = hand_in(movie_model, MAIL)
    decisions.review(taught, "Positive", seen=None, user=None)
    hand_in(movie_model, MAIL.replace(b"<1@", b"<2@"), "mail-of-my-own")
    Submission.objects.update(mail_digest=None)
    Example.objects.update(sender=None, message_digest=None)

    importlib.import_module("classifier.migrations.0024_senders_of_examples").fill(apps, None)

    digest = hashlib.sha256(MAIL).hexdigest()
    assert list(Submission.objects.order_by("pk").values_list("mail_digest", flat=True)) == [digest, None]
    remembered = Example.objects.exclude(sender=None).values_list("number", "sender", "message_digest")
    assert list(remembered) == [(5, "Ann Lee <ann@example.org>, ann@example.org", digest)]
