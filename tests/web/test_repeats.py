"""A double click, a reload and Back. tests/promises/test_twice.py tries every route."""

import copy
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from classifier.models import Job, Receipt, Role, Submission, Team, Token, Upload, User
from classifier.services import receipts
from classifier.services.background import cleanup
from classifier.services.inbox import public_forms, sorting
from classifier.services.people import invitations, teams
from classifier.web.repeats import outcomes, routes, tickets
from tests.promises.routes import PAGES
from tests.support import build
from tests.support.datasets import example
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


def test_a_token_is_made_once_shown_once_and_never_stored(owner, team):
    url = reverse("tokens", args=[team.slug])
    data = drawn(owner, url, name="Helpdesk", role=Role.VIEWER)
    first, second = double_click(owner, url, data)
    [secret] = set(re.findall("cb_[0-9a-f]{48}", first.text))
    listing = owner.get(second["Location"]).text
    assert outcomes.SHOWN_ONCE in listing
    assert secret not in listing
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
    monkeypatch.setattr(outcomes, "DOUBLE_CLICK_SECONDS", -1)
    _, second = double_click(owner, "/new-team/", drawn(owner, "/new-team/", name="Twins"))
    assert tickets.SENT_BEFORE in owner.get(second["Location"]).text


def test_a_post_that_failed_or_changed_nothing_is_tried_again(owner, monkeypatch):
    data = drawn(owner, "/new-team/", name="Twins")
    owner.post("/new-team/", {**data, "name": ""})
    with monkeypatch.context() as patch:
        patch.setattr(teams, "create", fail)
        assert owner.post("/new-team/", data).status_code == 503
    with monkeypatch.context() as patch:
        patch.setattr(receipts, "spend", fail)
        assert owner.post("/new-team/", data).status_code == 503
    with monkeypatch.context() as patch:
        patch.setattr(receipts, "record", fail)
        owner.raise_request_exception = False
        assert owner.post("/new-team/", data).status_code == 503
    assert not Receipt.objects.exists()
    assert owner.post("/new-team/", data)["Location"] == "/teams/twins/"


def test_work_that_could_not_be_committed_is_not_reported_as_done(owner, team, cast, monkeypatch):
    invitations.create(team, Role.VIEWER, user=cast.owner)
    members = reverse("members", args=[team.slug])
    data = drawn(owner, members)
    monkeypatch.setattr(receipts, "record", fail)
    owner.raise_request_exception = False
    revoke = reverse("invitation_revoke", args=[team.slug, team.invitations.get().pk])
    assert owner.post(revoke, data).status_code == 503
    assert team.invitations.exists()
    assert "no longer works" not in owner.get(members).text


def fail(*args, **kwargs):
    raise OperationalError("database is locked")


class Crash(BaseException):
    """Nothing in the site catches this."""


def test_a_form_whose_process_died_is_done_at_once_when_it_is_sent_again(owner, monkeypatch):
    data = drawn(owner, "/new-team/", name="Twins")
    create = teams.create

    def create_and_crash(*args, **kwargs):
        create(*args, **kwargs)
        raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(teams, "create", create_and_crash)
        with pytest.raises(Crash):
            owner.post("/new-team/", data)
    assert owner.post("/new-team/", data)["Location"] == "/teams/twins/"


def test_a_receipt_expires(owner):
    data = drawn(owner, "/new-team/", name="Twins")
    owner.post("/new-team/", data)
    Receipt.objects.update(expires=timezone.now())
    assert owner.post("/new-team/", data)["Location"] == "/teams/twins-2/"
    Receipt.objects.update(expires=timezone.now())
    cleanup.expire()
    assert not Receipt.objects.exists()


def test_htmx_is_led_back_to_its_page_by_a_repeat(owner, movies):
    url = reverse("example", args=[movies.pk, 1])
    data = drawn(owner, url, seen=example(movies, 1).pk, cell0="splendid", label="Positive")
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/here/"}
    first, second = (owner.post(url, data, headers=headers) for _ in range(2))
    assert "splendid" in first.text
    assert second["HX-Redirect"] == "/here/"


@pytest.fixture
def all_at_once(transactional_db, monkeypatch):
    """Post from three tabs, none of which goes on until each has found that it is no repeat."""
    all_have_looked = threading.Barrier(3)
    tab = threading.local()
    outcome_of = receipts.outcome_of

    def look_and_wait(ticket):
        found = outcome_of(ticket)
        if not vars(tab):
            tab.has_looked = True
            all_have_looked.wait(60)
        return found

    def post(client, url, data, file=None):
        def send(_):
            browser = browser_of()
            browser.cookies = copy.deepcopy(client.cookies)
            try:
                return browser.post(url, data | ({"file": SimpleUploadedFile("a.csv", file)} if file else {}))
            finally:
                connection.close()

        with monkeypatch.context() as patch, ThreadPoolExecutor(3) as pool:
            patch.setattr(receipts, "outcome_of", look_and_wait)
            return list(pool.map(send, range(3)))

    return post


def test_a_form_sent_three_times_at_once_is_done_once(all_at_once, owner):
    answers = all_at_once(owner, "/new-team/", drawn(owner, "/new-team/", name="Twins"))
    assert [answer.get("Location") for answer in answers] == ["/teams/twins/"] * 3


def test_a_file_sent_and_imported_three_times_at_once_is_stored_once(all_at_once, owner, team):
    url = reverse("upload", args=[team.slug])
    files_before = set(Path(settings.MEDIA_ROOT).glob("*"))
    answers = all_at_once(owner, url, drawn(owner, url), build.as_csv(build.MOVIES))
    [preview] = {answer["Location"] for answer in answers}
    assert set(Path(settings.MEDIA_ROOT).glob("*")) - files_before == {Path(Upload.objects.get().file.path)}
    answers = all_at_once(owner, preview, drawn(owner, preview, name="Films", **{"import": ""}))
    assert {answer["Location"] for answer in answers} == {Job.objects.get().get_absolute_url()}


def test_a_newcomers_repeat_is_not_told_that_their_name_is_taken(all_at_once, team, cast):
    url = reverse("invitation", args=[invitations.create(team, Role.VIEWER, user=cast.owner)])
    newcomer = browser_of()
    data = drawn(newcomer, url, username="nina", password1=PASSWORD, password2=PASSWORD)
    answers = all_at_once(newcomer, url, data)
    assert not [answer for answer in answers if "has just been taken" in answer.text]
    assert [answer.get("Location") for answer in answers] == [team.get_absolute_url()] * 3
    assert len({answer.cookies[settings.SESSION_COOKIE_NAME].value for answer in answers}) == 1


def test_a_message_sent_three_times_at_once_is_committed_once_and_then_sorted(
    all_at_once, form_address, monkeypatch
):
    sorted_in_a_transaction = []
    monkeypatch.setattr(
        sorting, "try_to_sort", lambda _: sorted_in_a_transaction.append(connection.in_atomic_block)
    )
    answers = all_at_once(Client(), form_address, drawn(Client(), form_address, text="good"))
    assert len({answer["Location"] for answer in answers}) == Submission.objects.count() == 1
    assert sorted_in_a_transaction == [False]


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


def test_counting_what_a_form_would_change_holds_no_other_writer_up(transactional_db, owner, movie_model):
    dataset = movie_model.dataset_id
    questions = {
        reverse("change_examples", args=[dataset], query={"q": "good"}): {
            "action": "delete",
            "everything": "on",
        },
        reverse("inbox_settings", args=[movie_model.pk]): {"keep_days": 30},
    }
    hidden = drawn(owner, "/new-team/")
    for url, typed in questions.items():
        counted_in_a_transaction = []

        def watch(execute, sql, *more, seen=counted_in_a_transaction):
            if "COUNT(" in sql:
                seen.append(connection.in_atomic_block)
            return execute(sql, *more)

        with connection.execute_wrapper(watch):
            owner.post(url, hidden | typed)
        assert set(counted_in_a_transaction) == {False}, url


def test_every_route_that_is_treated_specially_exists():
    named = routes.SLOW | routes.NO_TICKET | routes.USED_UP
    assert {name for name in named if not name.startswith("admin:")} <= set(PAGES)


@pytest.mark.parametrize("is_from_the_list", [False, True])
def test_the_admin_removes_rows_and_files_only_once_their_deletion_has_committed(
    transactional_db, admin_user, movie_model, monkeypatch, is_from_the_list
):
    in_a_transaction = []
    monkeypatch.setattr(cleanup, "clear", lambda seconds: in_a_transaction.append(connection.in_atomic_block))
    admin = browser_of(admin_user)
    url = reverse("admin:classifier_classifier_delete", args=[movie_model.pk])
    data = drawn(admin, url, post="yes")
    if is_from_the_list:
        url = reverse("admin:classifier_classifier_changelist")
        data |= {"action": "delete_selected", "_selected_action": movie_model.pk}
    first, again = double_click(admin, url, data)
    assert first["Location"] == again["Location"]
    assert in_a_transaction == [False]
