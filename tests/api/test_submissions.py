from email.message import EmailMessage

import pytest
from django.test import Client

from classifier.models import Example, Role, Submission
from classifier.services.classifiers import dial
from classifier.services.data import label_book, labels
from classifier.services.inbox import inboxes, receiving, trays
from classifier.services.people import tokens
from tests.support import build
from tests.support.api import fault

SUBMISSIONS = "/models/movies/submissions"
RULES = "/models/movies/rules"


@pytest.fixture(autouse=True)
def sorting_inbox(movie_model):
    inboxes.start(movie_model)
    dial.turn(movie_model, None)


@pytest.fixture
def post_mail(team):
    headers = {"Authorization": f"Bearer {tokens.create(team, name='Mail', role=Role.LABELLER, user=None)}"}
    return lambda raw, path=SUBMISSIONS: Client().post(
        f"/api/v1{path}", raw, "message/rfc822", headers=headers
    )


def a_mail(body="It was pathetic."):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "Zoë <zoe@example.org>", "help@example.com", "Your film"
    mail.set_content(body)
    mail.add_attachment(b"secret bytes", "application", "pdf", filename="ticket.pdf")
    return mail.as_bytes()


def test_a_submission_is_stored_sorted_and_given_back(api):
    body = {"text": "a great film", "extras": {"zip": 12, "email": "ann@example.org"}, "external_id": "T-19"}
    response = api("post", SUBMISSIONS, body)
    made = response.json()
    assert response.status_code == 201
    assert made["answer"] == api("post", "/models/movies/classify", {"text": "a great film"}).json()
    assert (made["label"], made["decided_by"], made["external_id"]) == ("Positive", "model", "T-19")
    assert (made["fields"], made["sender"]) == ({"text": "a great film"}, "ann@example.org")
    assert made["url"] == f"http://testserver{Submission.objects.get().get_absolute_url()}"
    read = api("get", f"{SUBMISSIONS}/{made['id']}").json()
    assert read == made
    assert list(read["extras"].items()) == [("zip", "12"), ("email", "ann@example.org")]


def test_a_mail_is_found_by_the_reply_address_that_the_inbox_shows_as_its_sender(movie_model, post_mail):
    assert post_mail(b"Reply-To: Ann@example.net\n" + a_mail()).json()["sender"] == "Ann@example.net"
    found = trays.Selection(search="ann@example.net").messages(movie_model, label_book.read(movie_model))
    assert found.count() == 1


def test_the_same_external_id_gives_the_first_again(api):
    first = api("post", SUBMISSIONS, {"text": "great", "external_id": "T-1"}).json()
    again = api("post", SUBMISSIONS, {"text": "pathetic", "external_id": "T-1"})
    assert (again.status_code, again.json(), Submission.objects.count()) == (200, first, 1)


def test_of_two_that_race_with_one_external_id_only_one_is_stored(movie_model, monkeypatch):
    message = receiving.Message("api", {"text": "great"}, external_id="T-1")
    first = receiving.receive(movie_model, message).submission
    found = iter([None, first])
    monkeypatch.setattr(receiving, "find", lambda *args: next(found))
    assert receiving.receive(movie_model, message) == receiving.Arrival(first, is_new=False)
    assert Submission.objects.count() == 1


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({}, (422, "text")),
        ({"text": " "}, (422, "text")),
        ({"fields": {"txet": "a"}}, (422, "fields.txet")),
        ({"text": "a", "extras": {"text": "b"}}, (422, "extras.text")),
        ({"text": "a", "extras": {"list": []}}, (422, "extras.list")),
        ({"text": "a", "external_id": "x" * 256}, (422, "external_id")),
        ({"text": "a", "lable": "b"}, (422, "lable")),
        ({"text": "a" * 300_000}, (413, None)),
        (b"[]", (422, None)),
        (b"From: me", (400, None)),
    ],
)
def test_a_bad_submission_is_refused_by_field(api, body, expected):
    assert fault(api("post", SUBMISSIONS, body)) == expected
    assert not Submission.objects.exists()


def test_a_whole_mail_arrives_once_with_its_sender_subject_and_attachments(post_mail):
    raw = a_mail()
    made = post_mail(raw).json()
    assert (made["label"], made["sender"]) == ("Negative", "zoe@example.org")
    assert made["fields"] == {"text": "Your film\n\nIt was pathetic."}
    assert made["extras"] == {
        "From": "Zoë <zoe@example.org>",
        "To": "help@example.com",
        "Subject": "Your film",
        "Attachments": "ticket.pdf",
    }
    assert post_mail(raw).json()["id"] == made["id"]
    assert post_mail(raw, f"{SUBMISSIONS}?external_id=T-2").json()["external_id"] == "T-2"
    assert fault(post_mail(b"no mail at all")) == (422, None)


def test_a_mail_fills_the_columns_that_are_named_for_its_parts(post_mail, team):
    rows = [("Subject", "Body", "label"), ("hello", "good", "a"), ("bye", "bad", "b")]
    build.model(build.dataset(team, rows, "mail", kinds={"Subject": "text", "Body": "text"}))
    made = post_mail(a_mail(), "/models/mail/submissions").json()
    assert made["fields"] == {"Body": "It was pathetic.", "Subject": "Your film"}


def test_a_mail_past_the_size_of_a_cell_says_what_was_not_kept(post_mail, settings):
    settings.MAX_CELL_BYTES = 100
    made = post_mail(a_mail("pathetic é" * 20)).json()
    assert made["label"] == "Negative"
    assert "past the size limit" in made["extras"]["Not kept"]


def test_submissions_are_paged_and_filtered(api, movies):
    ids = [api("post", SUBMISSIONS, {"text": text}).json()["id"] for text in ("great", "zebra", "good")]
    labels.rename(movies, ["Positive"], "Liked", user=None)

    def page(query):
        found = api("get", f"{SUBMISSIONS}?{query}").json()
        return [item["id"] for item in found["items"]], found["next"]

    assert page("limit=2") == (ids[:2], ids[1])
    assert page(f"limit=2&after={ids[1]}") == (ids[2:], None)
    assert page("label=Liked") == ([ids[0], ids[2]], None)
    assert page("unlabelled=true") == page("tray=unsure") == ([ids[1]], None)


def test_a_correction_is_a_review(api, movies):
    path = f"{SUBMISSIONS}/{api('post', SUBMISSIONS, {'text': 'great'}).json()['id']}"
    for typed in ("Mixed", "negative ", "Negative"):
        corrected = api("patch", path, {"label": typed}).json()
    assert (corrected["label"], corrected["decided_by"]) == ("Negative", "person")
    assert corrected["answer"]["label"] == "Positive"
    assert Example.objects.live(movies).get(number__gt=4).label == "Negative"
    assert fault(api("patch", path, {"label": None})) == (422, "label")
    assert fault(api("patch", f"{SUBMISSIONS}/{10**30}", {"label": "a"})) == (404, "id")


def test_rules_decide_submissions_and_leave_classify_alone(api):
    rule = api("post", RULES, {"contains": ["solicitor", "legal action"], "label": "Legal"}).json()
    assert api("get", RULES).json() == {"items": [rule]}
    threat = {"text": "great, I am taking Legal Action"}
    made = api("post", SUBMISSIONS, threat).json()
    assert (made["label"], made["decided_by"], made["rule_phrase"]) == ("Legal", "rule", "legal action")
    assert (
        made["answer"]["label"]
        == api("post", "/models/movies/classify", threat).json()["label"]
        == "Positive"
    )
    assert api("delete", f"{RULES}/{rule['id']}").status_code == 204
    assert api("post", SUBMISSIONS, threat).json()["decided_by"] == "model"
    assert fault(api("post", RULES, {"contains": [" "], "label": "Legal"})) == (422, "contains")
    assert fault(api("post", RULES, {"contains": ["a"], "label": ""})) == (422, "label")
