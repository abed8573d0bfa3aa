"""A double click, a reload and Back. tests/promises/test_twice.py tries every route."""

import copy
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from classifier.models import Receipt, Role, Submission, Team, Token, Upload, User
from classifier.services import receipts
from classifier.services.background import cleanup
from classifier.services.inbox import public_forms
from classifier.services.people import invitations, teams
from classifier.web.repeats import replies
from tests.support import build
from tests.support.sites import PASSWORD

BROWSER = {"Origin": "https://shop.example", "User-Agent": "Mozilla/5.0 (X11)"}


def browser_of(user=None):
    client = Client(enforce_csrf_checks=True)
    if user:
        client.force_login(user)
    return client


def drawn(client, url, **typed):
    """The hidden fields of the page's last form, and what is typed in it."""
    hidden = re.findall(r'name="(csrfmiddlewaretoken|_once)" value="([^"]+)"', client.get(url).text)
    return {**dict(hidden), **typed}


def double_click(client, url, data):
    """The browser drops the first reply, with its cookies."""
    cookies = copy.deepcopy(client.cookies)
    first = client.post(url, data)
    client.cookies = cookies
    return first, client.post(url, data)


@pytest.fixture
def owner(cast):
    return browser_of(cast.owner)


@pytest.fixture
def form_address(movie_model):
    return public_forms.publish(movie_model, title="Write").get_absolute_url()


def test_a_new_drawing_other_contents_or_no_ticket_is_a_new_request(owner):
    data = drawn(owner, "/new-team/", name="Twins")
    assert [each["Location"] for each in double_click(owner, "/new-team/", data)] == ["/teams/twins/"] * 2
    assert owner.post("/new-team/", {**data, "name": "Other"})["Location"] == "/teams/other/"
    assert owner.post("/new-team/", drawn(owner, "/new-team/", name="Twins"))["Location"] == "/teams/twins-2/"
    del data["_once"]
    assert [owner.post("/new-team/", data)["Location"] for _ in range(2)] == [
        "/teams/twins-3/",
        "/teams/twins-4/",
    ]


def test_a_token_is_made_once_shown_again_and_never_stored(owner, team):
    url = reverse("tokens", args=[team.slug])
    data = drawn(owner, url, name="Helpdesk", role=Role.VIEWER)
    first, second = double_click(owner, url, data)
    [secret] = set(re.findall("cb_[0-9a-f]{48}", first.text))
    assert secret in second.text
    assert Token.objects.count() == 1
    stored = str(list(Receipt.objects.values()))
    assert not [each for each in (secret, "Helpdesk", data["_once"]) if each in stored]


def test_a_reply_is_not_given_again_to_another_browser_or_after_signing_out(owner, team, cast):
    url = reverse("tokens", args=[team.slug])
    data = drawn(owner, url, name="Helpdesk", role=Role.VIEWER)
    owner.post(url, data)
    other = browser_of(cast.outsider)
    other.get("/new-team/")
    assert other.post(url, data).status_code == 403
    cookies = copy.deepcopy(owner.cookies)
    owner.post("/sign-out/", drawn(owner, "/new-team/"))
    assert owner.post(url, data)["Location"].startswith("/sign-in/")
    owner.cookies = cookies
    assert owner.post(url, data)["Location"].startswith("/sign-in/")


@pytest.mark.parametrize("first_reply_arrives", [False, True])
def test_a_newcomer_is_signed_in_by_the_repeat_and_back_leads_to_the_team(team, cast, first_reply_arrives):
    url = reverse("invitation", args=[invitations.create(team, Role.VIEWER, user=cast.owner)])
    newcomer = browser_of()
    data = drawn(newcomer, url, username="nina", password1=PASSWORD, password2=PASSWORD)
    if first_reply_arrives:
        newcomer.post(url, data)
    _, second = double_click(newcomer, url, data)
    assert "Welcome" in newcomer.get(second["Location"]).text
    assert newcomer.get(url)["Location"] == team.get_absolute_url()
    assert browser_of(cast.outsider).get(url).status_code == 404


def test_changing_a_password_twice_leaves_the_browser_signed_in(cast):
    cast.owner.set_password("the old one")
    cast.owner.save()
    owner = browser_of(cast.owner)
    typed = {"old_password": "the old one", "new_password1": PASSWORD, "new_password2": PASSWORD}
    double_click(owner, "/account/", drawn(owner, "/account/", **typed))
    assert "Your password has been changed" in owner.get("/account/").text


def test_an_upload_is_known_by_its_contents_and_back_from_its_import_leads_to_the_job(owner, team):
    url = reverse("upload", args=[team.slug])
    data = drawn(owner, url)
    contents = [build.as_csv(build.MOVIES)] * 2 + [build.as_csv(build.MOVIES[:4])]
    previews = [
        owner.post(url, {**data, "file": SimpleUploadedFile("a.csv", each)})["Location"] for each in contents
    ]
    assert previews[0] == previews[1] != previews[2]
    assert Upload.objects.count() == 2

    data = drawn(owner, previews[0], name="Films", **{"import": ""})
    job = owner.post(previews[0], data)["Location"]
    build.run_jobs()
    assert team.datasets.get().size == 4
    assert owner.post(previews[0], data)["Location"] == job
    assert owner.get(previews[0])["Location"] == job


def test_back_from_a_classified_file_leads_to_its_job(owner, movie_model):
    url = reverse("classify_file", args=[movie_model.pk])
    file = SimpleUploadedFile("a.csv", b"text\ngood\n")
    matching = owner.post(url, drawn(owner, url, file=file))["Location"]
    columns = owner.get(matching).context["form"].data["columns"]
    job = owner.post(matching, drawn(owner, matching, columns=columns, format="csv", classify=""))["Location"]
    build.run_jobs()
    back = owner.get(matching)
    assert (back.status_code, back.get("Location")) == (302, job)


def test_the_admin_does_a_thing_once(db):
    root = browser_of(User.objects.create_superuser("root"))
    url = reverse("admin:classifier_team_add")
    first, second = double_click(root, url, drawn(root, url, name="Twins"))
    assert first["Location"] == second["Location"]
    assert Team.objects.count() == 1


def test_a_late_repeat_says_that_nothing_was_done(owner, monkeypatch):
    monkeypatch.setattr(replies, "DOUBLE_CLICK_SECONDS", -1)
    _, second = double_click(owner, "/new-team/", drawn(owner, "/new-team/", name="Twins"))
    assert replies.SENT_BEFORE in owner.get(second["Location"]).text


def test_a_post_that_failed_or_changed_nothing_is_tried_again(owner, monkeypatch):
    data = drawn(owner, "/new-team/", name="Twins")
    owner.post("/new-team/", {**data, "name": ""})
    with monkeypatch.context() as patch:
        patch.setattr(teams, "create", fail)
        assert owner.post("/new-team/", data).status_code == 503
    with monkeypatch.context() as patch:
        patch.setattr(receipts, "claim", fail)
        assert owner.post("/new-team/", data).status_code == 503
    assert not Receipt.objects.exists()
    assert owner.post("/new-team/", data)["Location"] == "/teams/twins/"


def fail(*args, **kwargs):
    raise OperationalError("database is locked")


def test_a_claim_whose_process_died_holds_repeats_back_until_it_expires(owner, monkeypatch):
    data = drawn(owner, "/new-team/", name="Twins")
    owner.post("/new-team/", data)
    Receipt.objects.update(reply="")
    with monkeypatch.context() as patch:
        patch.setattr(receipts, "PATIENCE_SECONDS", 0.2)
        assert owner.post("/new-team/", data).status_code == 409
    Receipt.objects.update(expires=timezone.now())
    assert owner.post("/new-team/", data).status_code == 302
    Receipt.objects.update(expires=timezone.now())
    cleanup.expire()
    assert not Receipt.objects.exists()


def test_a_repeat_waits_for_a_first_that_is_still_running(transactional_db, owner, monkeypatch):
    data = drawn(owner, "/new-team/", name="Twins")
    repeat_is_waiting = threading.Event()
    create = teams.create

    def slow_create(*args, **kwargs):
        assert repeat_is_waiting.wait(60)
        return create(*args, **kwargs)

    def send(_):
        tab = browser_of()
        tab.cookies = copy.deepcopy(owner.cookies)
        try:
            return tab.post("/new-team/", data)["Location"]
        finally:
            connection.close()

    monkeypatch.setattr(teams, "create", slow_create)
    monkeypatch.setattr(receipts.time, "sleep", lambda seconds: repeat_is_waiting.set())
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(send, range(3))) == ["/teams/twins/"] * 3


def test_a_newcomers_repeat_is_not_told_that_their_name_is_taken(transactional_db, team, cast, monkeypatch):
    url = reverse("invitation", args=[invitations.create(team, Role.VIEWER, user=cast.owner)])
    newcomer = browser_of()
    data = drawn(newcomer, url, username="nina", password1=PASSWORD, password2=PASSWORD)
    accept, turns = invitations.accept, itertools.count()
    repeat_has_arrived = threading.Event()

    def slow_accept(*args):
        if next(turns):
            repeat_has_arrived.set()
        assert repeat_has_arrived.wait(60)
        return accept(*args)

    def send(_):
        tab = browser_of()
        tab.cookies = copy.deepcopy(newcomer.cookies)
        try:
            return tab.post(url, data)
        finally:
            connection.close()

    monkeypatch.setattr(invitations, "accept", slow_accept)
    monkeypatch.setattr(receipts.time, "sleep", lambda seconds: repeat_has_arrived.set())
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(send, range(2)))
    assert not [answer for answer in answers if "has just been taken" in answer.text]
    assert [answer.get("Location") for answer in answers] == [team.get_absolute_url()] * 2


def test_the_hosted_form_takes_a_message_once_for_each_drawing(form_address):
    for _ in range(2):
        visitor = Client()
        first, second = double_click(visitor, form_address, drawn(visitor, form_address, text="good"))
        assert first["Location"] == second["Location"]
    assert [each.extras for each in Submission.objects.all()] == [{}, {}]


@pytest.mark.parametrize("ticket", [{"_once": "shared"}, {}], ids=["snippet", "snippet without a ticket"])
def test_a_pasted_form_takes_a_message_once_from_each_visitor(form_address, ticket):
    def send(text="good", address="192.0.2.1"):
        Client().post(form_address, {"text": text, **ticket}, headers=BROWSER, REMOTE_ADDR=address)
        return Submission.objects.count()

    assert [send(), send(), send(text="bad"), send(address="192.0.2.2")] == [1, 1, 2, 3]
    assert Receipt.objects.latest("expires").expires < timezone.now() + timedelta(minutes=11)


def test_a_program_may_post_the_same_message_twice(form_address):
    double_click(Client(), form_address, {"text": "good"})
    assert Submission.objects.count() == 2
