import pytest
from django.urls import reverse

from classifier.models import Delivery, Destination, Job, Role, Submission
from classifier.services.delivery import destinations
from classifier.services.inbox import inboxes, receiving, rules
from tests.support import build, tickets
from tests.support.api import caller
from tests.support.encoders import toy_pair, using

GERMAN = "Können Sie mir bitte sagen, wo mein Paket ist?"
ENGLISH = "Could you tell me where my parcel is, please?"


def submit(model, text):
    return receiving.receive(model, receiving.Message(Submission.Source.API, {"text": text})).submission


def send_mail(model, body, headers):
    raw = f"From: a@example.org\nContent-Type: text/plain; charset=utf-8\n{headers}\n\n{body}".encode()
    return receiving.receive_mail(model, raw, source=Submission.Source.API).submission


def test_a_language_is_shown_and_a_rule_may_go_by_it_alone(movie_model, signed_in):
    editor = signed_in("editor")
    address = reverse("rules", args=[movie_model.pk])
    assert "not a language" in editor.post(address, {"languages": "Klingon", "label": "Translate"}).text
    editor.post(address, {"languages": "not english", "label": "Translate"})
    assert "Its language is not English" in editor.get(address).text

    sent = [submit(movie_model, text) for text in (GERMAN, ENGLISH, "Danke")]
    call = caller(movie_model.team, Role.EDITOR)
    shown = [call("get", f"/models/movies/submissions/{each.pk}").json() for each in sent]
    assert [(each["language"], each["label"] == "Translate") for each in shown] == [
        ("de", True),
        ("en", False),
        ("unknown", False),
    ]
    page = editor.get(sent[0].get_absolute_url()).text
    assert ("Language: German" in page, "because of its language" in page) == (True, True)
    assert call("get", "/models/movies/rules").json()["items"][0]["languages"] == ["not-en"]


def test_a_rule_by_language_alone_leaves_automatic_mail_set_aside(movie_model):
    rules.add(movie_model, [], "Translate", rules.Scope(languages=["de"]), user=None)
    assert send_mail(movie_model, GERMAN, "Auto-Submitted: auto-replied").tray == Submission.Tray.SET_ASIDE


def test_a_destination_is_sent_only_its_languages_and_a_short_reply_follows(movie_model, loopback):
    inboxes.start(movie_model)
    rules.add(movie_model, ["paket", "parcel", "danke"], "Post", user=None)
    call = caller(movie_model.team, Role.EDITOR)
    for languages in (["de"], ["English", "unknown"]):
        body = {"kind": "webhook", "address": "http://127.0.0.1:9/hook", "languages": languages}
        assert call("post", "/models/movies/destinations", body).status_code == 201
    assert call("post", "/models/movies/destinations", {**body, "languages": ["xx"]}).status_code == 422
    german, rest = Destination.objects.all()

    first = send_mail(movie_model, GERMAN, "Message-ID: <1@example.org>")
    reply = send_mail(movie_model, f"Danke\n\n> {ENGLISH}", "In-Reply-To: <1@example.org>")
    others = [submit(movie_model, text) for text in (ENGLISH, "parcel")]
    assert [each.submission for each in german.deliveries.order_by("pk")] == [first, reply]
    assert [each.submission for each in rest.deliveries.order_by("pk")] == others

    assert destinations.change(rest, address="", labels=None, unsure=False, languages=["en"]) == 1
    assert rest.deliveries.get(state=Delivery.State.WAITING).submission == others[0]


@pytest.fixture
def two_encoders():
    with using(toy_pair()):
        yield


def test_other_languages_bring_an_offer_that_one_click_takes(team, signed_in, two_encoders):
    model = build.model(build.dataset(team, tickets.rows()[:13], "tickets"), preset="tuned")
    editor = signed_in("editor")

    def is_offered():
        return "Retrain for many" in editor.get(reverse("inbox", args=[model.pk]), {"tray": "all"}).text

    for text in (ENGLISH, GERMAN):
        submit(model, text)
    assert not is_offered()
    submit(model, "Je voudrais savoir où se trouve mon colis, s'il vous plaît.")
    assert is_offered()

    for _ in range(2):
        editor.post(reverse("inbox_languages", args=[model.pk]))
    assert not is_offered()
    trained = build.finished(Job.objects.active().get(kind=Job.Kind.TRAIN))
    assert trained.classifier.live.model.meaning.encoder == "toy-multilingual"
    assert not is_offered()
