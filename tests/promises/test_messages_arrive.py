"""From a form, a program and a mailbox to their destinations, with every part real, and through faults."""

import itertools
import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook

from tests.support.mail import dovecot, smtp
from tests.support.receivers import Receiver
from tests.support.servers import wait_for
from tests.support.sites import PASSWORD, Site
from tests.support.visitors import Visitor

pytestmark = pytest.mark.slow

SET_UP = f"""
from classifier.services.inbox import inboxes, public_forms
from classifier.services.operations import installation
from classifier.services.people import teams, tokens
from tests.support import build

installation.migrate()
ada = User.objects.create_user("ada", password={PASSWORD!r})
team = teams.create("Support", owner=ada)
rows = [("text", "label"), ("invoice", "Billing"), ("parcel", "Delivery"), ("password", "Account")]
model = build.model(build.dataset(team, rows, "desk"))
form = public_forms.publish(model, title="Write to us", extra_fields=["email"])
inboxes.lift_hold(model)
print(model.pk, form.get_absolute_url(), tokens.create(team, name="desk", role=30, user=ada))
"""


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A model that sorts “invoice” as Billing, “parcel” as Delivery and “password” as Account."""
    with ExitStack() as stack:
        imap = dovecot.Dovecot()
        stack.callback(imap.close)
        imap.start()
        mail_server = stack.enter_context(smtp.MailServer("smtp+tls"))
        settings = {"CLEARBAYES_PRIVATE_HOSTS": "127.0.0.1", "CLEARBAYES_JOB_TIMEOUT": "5"}
        site = stack.enter_context(
            Site(tmp_path_factory.mktemp("site"), **mail_server.environment, **settings)
        )
        model, form, token = site.python(SET_UP).split()
        worker = site.start("worker", "--lane", "quick")
        site.serve("--workers", 0)
        yield SimpleNamespace(
            site=site,
            worker=worker,
            imap=imap,
            mail_server=mail_server,
            ada=Visitor(site.address, token).sign_in("ada"),
            connect=f"/models/{model}/connect/",
            form=form,
            numbers=itertools.count(),
        )


@pytest.fixture
def destination(desk):
    made = []

    def add(kind, address, *labels):
        answer = desk.ada.api(
            "POST", "/models/desk/destinations", {"kind": kind, "address": address, "labels": labels}
        )
        assert answer.status_code == 201, answer.text
        made.append(answer.json())
        return answer.json()

    yield add
    for each in made:
        desk.ada.api("DELETE", f"/models/desk/destinations/{each['id']}")


def submit(desk, text):
    body = {"text": text, "external_id": f"T-{next(desk.numbers)}"}
    return desk.ada.api("POST", "/models/desk/submissions", body).json()["id"]


def ids(posts):
    return {post.json["data"]["id"] for post in posts}


def team_page(desk):
    return desk.ada.get("/teams/support/").text


def test_a_form_post_an_api_call_and_a_mail_each_reach_their_destination(desk, destination):
    mailbox = desk.imap.new_user()
    account = {"host": "127.0.0.1", "port": desk.imap.port, "folder": "INBOX"}
    page = desk.ada.post(
        f"{desk.connect}mailboxes/", {**account, "username": mailbox.name, "password": dovecot.PASSWORD}
    )
    test_button = re.search(r'action="([^"]+/test/)"', page.text)[1]
    with Receiver() as program, Receiver() as chat:
        destination("mail", "billing@example.org", "Billing")
        secret = destination("webhook", program.url, "Delivery")["secret"]
        destination("slack", chat.url, "Account")

        Visitor(desk.site.address).post(desk.form, {"text": "my invoice is wrong", "email": "bo@example.org"})
        by_api = submit(desk, "where is my parcel")
        mailbox.receive(dovecot.mail("I forgot my password", "Locked out"))
        desk.ada.post(test_button)  # which brings the next check forward
        wait_for(lambda: desk.mail_server.mails and program.taken and chat.taken, "three deliveries")

        mail = desk.mail_server.mails[0]
        assert (mail["To"], mail["Reply-To"]) == ("billing@example.org", "bo@example.org")
        assert (mail["Subject"], mail["X-ClearBayes-Label"]) == ("my invoice is wrong", "Billing")
        data = Webhook(secret).verify(program.taken[0].body, program.taken[0].headers)["data"]
        assert (data["id"], data["label"], data["reasons"]) == (by_api, "Delivery", ["parcel"])
        assert "where is my parcel" in desk.ada.get(data["url"].removeprefix(desk.site.address)).text
        assert "I forgot my password" in chat.taken[0].json["text"]

        desk.ada.api("PATCH", f"/models/desk/submissions/{by_api}", {"label": "Account"})
        wait_for(lambda: "corrected this to Account" in chat.taken[-1].json["text"], "the correction")
    assert mailbox.unread() == 1


def test_nothing_is_lost_while_a_receiver_is_down_and_then_refuses(desk, destination):
    receiver = Receiver()
    receiver.answer = 503
    destination("webhook", receiver.url, "Delivery")
    sent = {submit(desk, "parcel") for _ in range(3)}
    wait_for(lambda: "refused the connection" in team_page(desk), "the failure to show")
    with receiver:
        desk.ada.post(f"{desk.connect}deliveries/retry/")
        wait_for(lambda: ids(receiver.attempts) == sent, "each to be refused")
        receiver.answer = 200
        wait_for(lambda: ids(receiver.taken) == sent, "each to be tried again unasked", seconds=300)
        wait_for(lambda: "could not be delivered" not in team_page(desk), "the failure to go")
    assert len({post.headers["webhook-id"] for post in receiver.attempts}) == len(sent)


def test_a_hanging_receiver_delays_no_other_and_a_worker_killed_mid_delivery_loses_nothing(desk, destination):
    with Receiver() as hanging, Receiver() as sound:
        hanging.answer = "hang"
        destination("webhook", hanging.url, "Delivery")
        destination("webhook", sound.url, "Billing")
        # More than the worker has threads, each of which would hang if it took one.
        stuck = {submit(desk, "parcel") for _ in range(20)}
        wait_for(lambda: hanging.attempts, "a delivery to hang")
        other = submit(desk, "invoice")
        wait_for(lambda: ids(sound.taken) == {other}, "the other receiver's delivery")
        assert len(ids(hanging.attempts)) < len(stuck) / 2

        desk.worker.kill()
        desk.worker.wait()
        meanwhile = submit(desk, "parcel")
        hanging.answer = 200
        desk.worker = desk.site.start("worker", "--lane", "quick")
        wait_for(lambda: ids(hanging.taken) == stuck | {meanwhile}, "every delivery", seconds=300)
    assert hanging.attempts[0].headers["webhook-id"] in {post.headers["webhook-id"] for post in hanging.taken}
