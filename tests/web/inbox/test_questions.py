import csv
import io

import pytest
from django.urls import reverse

from classifier.models import Role, Submission
from classifier.services.data.questions import questions
from classifier.services.inbox import public_forms
from classifier.services.inbox.health import Health
from tests.support import projects
from tests.support.api import caller
from tests.support.project_inboxes import ONLY_BAD, URGENT_BAD, Desk, answers_of, held, take_queued

PRICE_AND_STAFF = "the price and the bill the staff and nurse"


@pytest.fixture
def desk(team, loopback):
    return Desk(team)


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")


def key(desk, question, name):
    return desk.question(question).labels.get(name=name).pk


def test_the_pages_show_all_answers_and_one_review_saves_them(desk, editor):
    desk.destination("urgent", ["Bad"], Urgency=["Urgent"])
    tied, listed = desk.submit(ONLY_BAD), desk.submit(URGENT_BAD)
    inbox = reverse("inbox", args=[desk.model.pk])
    assert [row.submission for row in editor.get(inbox, {"tray": "held"}).context["rows"]] == [tied]
    urgent = key(desk, "Urgency", "Urgent")
    assert [row.submission for row in editor.get(inbox, {"answer": urgent}).context["rows"]] == [listed]
    page = editor.get(tied.get_absolute_url()).text
    assert "No model has answered this yet" in page
    assert "Leave it open" in page

    urgency, themes = desk.question("Urgency").pk, desk.question("Themes").pk
    choices = {f"answer-{urgency}": urgent, f"none-{themes}": "on", "label_id": key(desk, "Sentiment", "Bad")}
    editor.post(tied.get_absolute_url(), {"seen_tray": "new", **choices})
    assert answers_of(tied) == {
        "Sentiment": ("Bad", "person"),
        "Themes": ([], "person"),
        "Urgency": ("Urgent", "person"),
    }
    assert (take_queued(), held()) == ([("urgent", "sorted")] * 2, [])

    ticked = {"submission": listed.pk, f"shown-{listed.pk}-{urgency}": urgent, "action": "confirm"}
    editor.post(reverse("inbox_change", args=[desk.model.pk]), ticked)
    assert [projects.answers_to(each)[26] for each in desk.dataset.shown_questions] == [
        ("Bad",),
        None,
        ("Urgent",),
    ]

    export = editor.get(reverse("inbox_export", args=[desk.model.pk]), {"tray": "all"})
    rows = list(csv.DictReader(io.StringIO(export.getvalue().decode("utf-8-sig"))))
    assert [(row["Themes"], row["Urgency"]) for row in rows] == [("(no label)", "Urgent"), ("", "Urgent")]


def test_an_inbox_can_be_sorted_by_a_question_with_several_labels(team, loopback, editor, client):
    desk = Desk(team, own="Themes", trained=())
    desk.destination("all")
    desk.destination("either", ["Price", "Staff"])
    form = public_forms.publish(desk.model, title="Tell us", shows_verdict=True)
    assert "Price, Staff" in client.post(form.get_absolute_url(), {"text": PRICE_AND_STAFF}, follow=True).text
    both, neither = Submission.objects.get(), desk.submit(URGENT_BAD)
    assert (neither.tray, answers_of(neither)["Themes"]) == ("new", ([], "model"))
    assert take_queued() == [("all", "sorted"), ("all", "sorted"), ("either", "sorted")]

    inbox = reverse("inbox", args=[desk.model.pk])
    shown = editor.get(inbox, {"label": "Staff"}).context
    assert [row.submission for row in shown["rows"]] == [both]
    assert {label and label.name: size for label, size in shown["by_label"]} == {
        "Price": 1,
        "Staff": 1,
        None: 1,
    }
    assert [row.submission for row in editor.get(inbox, {"no_label": "on"}).context["rows"]] == [neither]
    assert "Confirm these answers" in editor.get(both.get_absolute_url()).text

    editor.post(both.get_absolute_url(), {"action": "ticked", "seen_tray": "new"})
    assert take_queued() == [("all", "corrected"), ("either", "withdrawn")]
    ticked = {"submission": neither.pk, f"suggested-{neither.pk}": ",", "action": "confirm"}
    editor.post(reverse("inbox_change", args=[desk.model.pk]), ticked)
    taught = projects.answers_to(desk.question("Themes"))
    assert (taught[25], taught[26]) == ((), ())
    assert Health(desk.fresh()).this_week.agreed.value == 0.5

    api = caller(team, Role.EDITOR)
    path = f"/models/{desk.model.name}/submissions"
    reviewed = api("patch", f"{path}/{both.pk}", {"labels": ["Waiting", "Price"]}).json()
    assert (reviewed["label"], reviewed["labels"]) == (None, ["Price", "Waiting"])
    assert [each["id"] for each in api("get", f"{path}?label=Waiting").json()["items"]] == [both.pk]
    assert editor.get(reverse("deliveries", args=[desk.model.pk])).status_code == 200


def test_the_api_takes_and_gives_all_answers_and_conditions(desk, team):
    api = caller(team, Role.EDITOR)
    path = f"/models/{desk.model.name}"
    rule = {"contains": ["boss"], "field": "sender", "question": "Urgency", "label": "Urgent"}
    rule |= {"questions": {"Sentiment": ["Bad"]}}
    assert api("post", f"{path}/rules", rule).json().items() >= rule.items()
    destination = {"kind": "webhook", "address": "http://127.0.0.1:9/", "questions": {"Urgency": ["Urgent"]}}
    assert api("post", f"{path}/destinations", destination).json().items() >= destination.items()
    for bad in ({"Nothing": ["Urgent"]}, {"Urgency": ["Nothing"]}, {"Urgency": []}):
        assert api("post", f"{path}/destinations", destination | {"questions": bad}).status_code == 422

    made = api(
        "post", f"{path}/submissions", {"text": ONLY_BAD, "extras": {"email": "boss@example.org"}}
    ).json()
    assert made["questions"]["Sentiment"] == {name: made[name] for name in ("label", "decided_by", "answer")}
    assert (made["questions"]["Urgency"]["label"], made["questions"]["Urgency"]["decided_by"]) == (
        "Urgent",
        "rule",
    )

    one = f"{path}/submissions/{made['id']}"
    assert api("patch", one, {"questions": {"Urgency": {"labels": ["Urgent", "Normal"]}}}).status_code == 422
    patched = api("patch", one, {"questions": {"Themes": {"labels": ["Price"]}}}).json()
    assert (patched["tray"], patched["questions"]["Themes"]["labels"]) == ("new", ["Price"])
    assert api("get", f"{path}/submissions").json()["items"] == [patched]


@pytest.mark.slow
def test_the_forms_keep_a_condition_on_a_removed_question_until_it_is_unticked(desk, editor):
    urgency = desk.question("Urgency")
    needs = {f"needs_{urgency.pk}": key(desk, "Urgency", "Urgent")}
    rules_page = reverse("rules", args=[desk.model.pk])
    own = desk.question("Sentiment").pk
    assert (
        "Choose that question"
        in editor.post(rules_page, {"contains": "a", "question": own, "label": "Price"}).text
    )
    editor.post(rules_page, {"question": own, "label": "Escalate", **needs})
    list_page = reverse("destinations", args=[desk.model.pk])
    editor.post(list_page, {"kind": "webhook", "address": "http://127.0.0.1:9/", **needs})
    questions.remove(urgency, user=None)

    for page in (rules_page, list_page):
        assert "a removed question" in editor.get(page).text
    rule, destination = desk.model.rules.get(), desk.model.destinations.get()
    for page in (reverse("rule", args=[desk.model.pk, rule.pk]), destination.get_absolute_url()):
        assert editor.get(page).context["form"][f"needs_{urgency.pk}"].value() == list(needs.values())
