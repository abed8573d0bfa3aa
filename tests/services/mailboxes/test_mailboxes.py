"""Mailboxes, read from a real Dovecot."""

import dataclasses
from datetime import UTC, datetime

import pytest
from django.urls import reverse
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Delivery, Mailbox, Submission
from classifier.services import outbound
from classifier.services.delivery import destinations
from classifier.services.inbox import decisions, receiving
from classifier.services.mailboxes import accounts, imap, polling
from classifier.services.operations.erasure import erasing
from classifier.services.operations.erasure.phrases import Phrase
from tests.support import build, dovecot, smtp
from tests.support.dovecot import mail

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def server():
    server = dovecot.Dovecot()
    try:
        yield server.start()
    finally:
        server.close()


@pytest.fixture
def user(server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", smtp.trust()["SSL_CERT_FILE"])
    monkeypatch.setattr(polling, "TURN_SECONDS", 600)
    return server.new_user()


@pytest.fixture
def account(user):
    return imap.Account("127.0.0.1", user.server.port, user.name, dovecot.PASSWORD, "INBOX")


@pytest.fixture
def mailbox(model, account):
    return accounts.add(model, account)


def poll():
    """Check every mailbox, and give the subjects in the inbox."""
    Mailbox.objects.update(next_check=timezone.now())
    for pk in Mailbox.objects.values_list("pk", flat=True):
        polling.check(pk)
    return [each.subject for each in Submission.objects.order_by("pk")]


def test_new_mail_arrives_once_and_stays_unread_on_the_server(model, user, account):
    user.receive(mail("great", "Before"))
    accounts.add(model, account)
    with_file = mail("a pathetic film", "After")
    with_file.add_attachment(b"the receipt itself", "application", "pdf", filename="receipt.pdf")
    user.receive(with_file)
    assert poll() == poll() == ["After"]
    submission = Submission.objects.get()
    assert (submission.source, submission.sender, submission.predicted) == (
        "mailbox",
        "ann@example.org",
        "Negative",
    )
    assert submission.extras["Attachments"] == "receipt.pdf"
    assert user.unread() == 2


@pytest.mark.django_db(transaction=True)
def test_an_erased_senders_mail_stays_out_of_a_reconnected_mailbox_and_their_new_mail_arrives(
    model, user, account
):
    bob = "Bob <bob@example.org>"
    user.receive(mail("great", "Hers"), mail("great", "Hers, and deleted"), when=LONG_AGO)
    user.receive(mail("ask ann@example.org", "About her", bob), mail("great", "His", bob), when=LONG_AGO)
    mailbox = accounts.add(model, account, with_earlier_mail=True)
    assert len(poll()) == 4
    decisions.delete(Submission.objects.filter(extras__Subject="Hers, and deleted"))
    build.finished(erasing.start(model.team, Phrase("ann@example.org"), user=None))
    accounts.delete(mailbox)
    user.receive(mail("great", "Hers, and new"))

    mailbox = accounts.add(model, account, with_earlier_mail=True)

    assert poll() == ["His", "Hers, and new"]
    assert not accounts.left_out(mailbox).exists()


def test_earlier_mail_is_taken_if_asked_for_from_a_folder_of_any_name(model, user, account, monkeypatch):
    user.receive(mail("great", "One"), mail("good", "Two"), folder='Boîte "à" lire', when=LONG_AGO)
    accounts.add(model, dataclasses.replace(account, folder='Boîte "à" lire'), with_earlier_mail=True)
    monkeypatch.setattr(polling, "TURN_SECONDS", -1)
    assert [poll(), poll()] == [["One"], ["One", "Two"]]


def test_a_new_uidvalidity_brings_nothing_twice_and_nothing_that_was_deleted(model, user, account):
    user.receive(mail("great", "Before"), when=LONG_AGO)
    mailbox = accounts.add(model, account)
    user.receive(mail("great", "Kept"), mail("great", "Deleted"))
    poll()
    decisions.delete(Submission.objects.filter(pk=Submission.objects.latest("pk").pk))
    user.receive(mail("great", "Meanwhile"))
    user.renumber()
    assert poll() == ["Kept", "Meanwhile"]
    assert Mailbox.objects.get().uid_validity != mailbox.uid_validity
    user.receive(mail("great", "Moved in"), when=LONG_AGO)
    assert poll() == ["Kept", "Meanwhile", "Moved in"]


def test_a_worker_that_dies_just_after_storing_a_mail_stores_it_once(mailbox, user, monkeypatch):
    receive = receiving.receive_mail

    def receive_and_die(*args, **kwargs):
        receive(*args, **kwargs)
        raise SystemExit

    user.receive(mail("great", "One"), mail("great", "Two"))
    with monkeypatch.context() as patch:
        patch.setattr(receiving, "receive_mail", receive_and_die)
        with pytest.raises(SystemExit):
            poll()
    assert poll() == ["One", "Two"]


def test_a_broken_mail_blocks_no_other_and_is_listed(mailbox, user, signed_in):
    user.receive(b"\xff\xfe no mail at all\r\n", mail("great", "Sound"))
    assert poll() == ["Sound"]
    page = signed_in("editor").get(mailbox.get_absolute_url()).text
    assert "1 mail could not be read" in page
    assert "This is not a mail" in page


def test_a_mail_that_cannot_be_fetched_is_passed_over_and_can_be_tried_again(
    mailbox, user, monkeypatch, signed_in
):
    fetch = imap.Folder.fetch

    def fail_the_first(folder, uid):
        if uid == 1:
            raise outbound.Unreachable("It broke.")
        return fetch(folder, uid)

    user.receive(mail("great", "Awkward"), mail("great", "Sound"))
    with monkeypatch.context() as patch:
        patch.setattr(imap.Folder, "fetch", fail_the_first)
        assert [poll() for _ in range(polling.MOST_TRIES + 1)][-2:] == [[], ["Sound"]]
    signed_in("editor").post(f"{mailbox.get_absolute_url()}read-again/")
    assert poll() == ["Sound", "Awkward"]
    assert not accounts.left_out(mailbox).exists()


def test_of_a_huge_mail_the_beginning_is_read(mailbox, user, monkeypatch):
    monkeypatch.setattr(imap, "MOST_BYTES", 2_000)
    huge = mail("a great film", "Huge")
    huge.add_attachment(bytes(50_000), "video", "mp4", filename="film.mp4")
    user.receive(huge)
    assert poll() == ["Huge"]
    assert "a great film" in Submission.objects.get().fields["text"]


def test_our_own_mail_and_automatic_replies_start_no_loop(model, mailbox, user, mail_server, work):
    destinations.add(model, kind="mail", address=user.name, unsure=True)
    user.receive(mail("great", "Real"))
    poll()
    work()
    user.receive(mail_server.mails[0], mail("great, I am away", "Away", Auto_Submitted="auto-replied"))
    assert poll() == ["Real", "Away"]
    assert Submission.objects.latest("pk").tray == Submission.Tray.SET_ASIDE
    assert Delivery.objects.count() == 1


def test_a_failure_is_in_sight_until_the_server_is_back(model, mailbox, user, server, signed_in):
    editor = signed_in("editor")
    user.receive(mail("great", "Waiting"))
    server.stop()
    try:
        assert poll() == []
        tested = editor.post(f"{mailbox.get_absolute_url()}test/", follow=True).text
    finally:
        server.start()
    assert "The test failed. 127.0.0.1 refused the connection." in tested
    assert "refused the connection" in signed_in("viewer").get(model.team.get_absolute_url()).text
    assert "The folder holds 1 mail." in editor.post(f"{mailbox.get_absolute_url()}test/", follow=True).text
    assert "refused the connection" not in editor.get(model.team.get_absolute_url()).text
    assert poll() == ["Waiting"]


def test_a_paused_mailbox_carries_on_where_it_stopped(mailbox, user, signed_in):
    signed_in("editor").post(f"{mailbox.get_absolute_url()}pause/")
    user.receive(mail("great", "Waiting"))
    assert poll() == []
    signed_in("editor").post(f"{mailbox.get_absolute_url()}pause/", {"resume": ""})
    assert poll() == ["Waiting"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"password": "wrong"}, "refused the username or the password"),
        ({"folder": "Nowhere"}, "no folder “Nowhere”"),
        ({"folder": "INBOX\r\nA1 NOOP"}, "line break"),
        ({"host": "localhost"}, "not trusted"),
    ],
)
def test_a_mailbox_that_does_not_work_is_not_added(model, account, wrong, message):
    with pytest.raises(Refusal, match=message):
        accounts.add(model, dataclasses.replace(account, **wrong))
    assert not Mailbox.objects.exists()


def test_a_private_host_is_read_only_while_it_is_listed(mailbox, user, settings):
    user.receive(mail("great"))
    settings.PRIVATE_HOSTS = []
    assert poll() == []
    assert "CLEARBAYES_PRIVATE_HOSTS" in Mailbox.objects.get().problem


def test_the_password_is_not_stored_shown_or_sent_to_another_server(model, account, signed_in, admin_client):
    editor = signed_in("editor")
    typed = dataclasses.asdict(account)
    listing = reverse("mailboxes", args=[model.pk])
    seen = editor.post(listing, typed, follow=True).text
    again = editor.post(listing, typed).text
    assert "already reads that folder" in again
    mailbox = Mailbox.objects.get()
    moved = editor.post(mailbox.get_absolute_url(), {**typed, "host": "localhost", "password": ""}).text
    assert "Enter the password again" in moved
    assert editor.post(mailbox.get_absolute_url(), {**typed, "password": ""}).status_code == 302
    seen += (
        again + moved + admin_client.get(reverse("admin:classifier_mailbox_change", args=[mailbox.pk])).text
    )
    assert dovecot.PASSWORD not in seen + str(Mailbox.objects.values().get())
    assert Mailbox.objects.get().password not in seen


def test_under_another_secret_key_the_password_is_asked_for_again(mailbox, user, account, settings):
    settings.SECRET_KEY = "another installation's"
    user.receive(mail("great", "Waiting"))
    assert poll() == []
    assert Mailbox.objects.get().problem == accounts.UNREADABLE
    accounts.change(mailbox, account)
    assert poll() == ["Waiting"]
