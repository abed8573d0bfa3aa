"""Reset mail, sent to a real server."""

import pytest
from django.urls import reverse

from classifier.models import User
from classifier.services.people import reset_mail
from tests.support.mail import smtp
from tests.support.sites import PASSWORD

ASK = """
import os
from django.test import Client
from classifier.services.operations import installation
installation.migrate()
User.objects.create_user("ada", "ada@example.org", "a password")
for trusted in (os.devnull, os.environ["SSL_CERT_FILE"]):
    os.environ["SSL_CERT_FILE"] = trusted
    print(Client(SERVER_NAME="localhost").post("/reset/", {"email": "ada@example.org"}).status_code)
"""


def ask(client, address="ada@example.org"):
    return client.post(reverse("password_reset"), {"email": address}, follow=True).text


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
@pytest.mark.slow
def test_a_link_is_mailed_over_tls_but_only_to_a_server_that_is_trusted(site, scheme):
    with smtp.MailServer(scheme) as server:
        site.env.update(server.environment)
        assert site.python(ASK).split() == ["200", "302"]
    [mail] = server.mails
    assert (mail["From"], mail["To"]) == (smtp.SENDER, "ada@example.org")
    assert "http://localhost/reset/" in mail.get_content()


def test_a_mail_that_failed_does_not_use_up_the_allowance(db, client, settings):
    User.objects.create_user("ada", "ada@example.org", PASSWORD)
    server = smtp.MailServer().use_in(settings)
    for address in ("ada@example.org", "nobody@example.org"):
        assert reset_mail.NO_SERVER in ask(client, address)
    with server:
        server.refusal = "451 Try later"
        ask(client)
        server.refusal = None
        ask(client)
        assert len(server.mails) == 1
        ask(client)
        assert len(server.mails) == 1
