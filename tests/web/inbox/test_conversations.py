"""A conversation in the inbox's list, and on its own page."""

# ruff: noqa: F811

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from classifier.models import Submission
from classifier.services.data import label_book
from classifier.services.inbox import claims, trays
from classifier.web.inbox import filters, transcript
from tests.services.data.test_query_plans import plan
from tests.services.inbox.conftest import arrive, labels_of, model, places, together  # noqa: F401

QUOTE = "\n\nOn Mon, 4 May 2026, Bo <bo@example.org> wrote:\n> We have looked into it."


@pytest.fixture
def desk(client, cast):
    client.force_login(cast.editor)
    return client


@pytest.fixture
def inbox(model):
    return reverse("inbox", args=[model.pk])


@pytest.fixture
def mails(arrive):
    subject = "Charged twice"
    return [
        arrive("a", "The invoice from May is wrong.", subject=subject),
        arrive("b", f"Any news of my parcel?{QUOTE}", "a", subject=subject),
    ]


def fields_of(page, *names):
    """The values that the page's hidden inputs would send."""
    found = re.findall(r'<input type="hidden" name="([\w-]+)" value="([^"]*)"', page.text)
    return {name: value for name, value in found if name.partition("-")[0] in names}


def listed(page):
    return [row.submission for row in page.context["rows"]]


def test_a_conversation_is_one_entry_that_shows_its_senders_newest_words(desk, inbox, mails):
    page = desk.get(inbox)
    assert listed(page) == [mails[1]]
    assert (page.context["tray_size"], page.context["by_label"][0][1]) == (1, 1)
    assert "2 messages" in page.text
    assert "Any news of my parcel?" in page.text
    assert "looked into it" not in page.text


def test_a_search_and_a_random_check_find_a_conversation_by_its_first_mail(desk, model, inbox, mails):
    Submission.objects.filter(pk=mails[0].pk).update(spot_check=True)
    for selection in (trays.Selection("new", search="from May"), trays.Selection("check")):
        assert listed(desk.get(inbox, filters.as_query(selection, model))) == [mails[1]]
    assert trays.Selection("new", search="from May").messages(model, label_book.read(model)).count() == 2


@pytest.mark.parametrize("opened", [0, 1])
def test_an_open_conversation_shows_each_text_once_with_the_quote_folded(desk, mails, opened):
    pane = desk.get(mails[opened].get_absolute_url()).text.partition('class="inbox-pane"')[2]
    for text in ("Charged twice", "from May is wrong", "Any news of my", "looked into it"):
        assert pane.count(text) == 1, text
    assert re.search(r"<details><summary>Quoted text</summary><div[^>]*>On Mon", pane)


def test_a_long_conversation_is_read_in_parts(desk, arrive, mails, monkeypatch):
    monkeypatch.setattr(transcript, "MOST_SHOWN", 2)
    last = arrive("c", "Well?", "a")
    shown = desk.get(last.get_absolute_url()).context["transcript"]
    assert ([each.submission for each in shown.messages], shown.earlier) == ([mails[1], last], mails[0])
    assert desk.get(mails[0].get_absolute_url()).context["transcript"].later == last


@pytest.mark.parametrize(
    ("pressed", "tray"), [({"action": "done"}, "done"), ({"label": "Billing"}, "reviewed")]
)
def test_a_reply_that_came_after_the_page_was_drawn_stays_open(desk, arrive, mails, pressed, tray):
    address = mails[0].get_absolute_url()
    form = fields_of(desk.get(address), "seen", "seen_tray", "message", "newest")
    unseen = arrive("c", "Well?", "a")
    desk.post(address, form | pressed)
    assert places(*mails, unseen) == [(tray, "Billing"), (tray, "Billing"), ("new", "Billing")]


def test_ticking_an_entry_acts_on_all_that_the_list_showed(desk, inbox, arrive, mails):
    def press(action, entry):
        form = fields_of(page, "suggested", "tray", "seen", "newest")
        return desk.post(f"{inbox}change/", form | {"action": action, "submission": entry.pk}, follow=True)

    page = desk.get(inbox)
    unseen = arrive("c", "Well?", "a")
    page = press("confirm", mails[1])
    assert "Confirmed 1 conversation." in page.text
    assert [tray for tray, _ in places(*mails, unseen)] == ["reviewed", "reviewed", "new"]
    press("confirm", unseen)
    assert places(unseen) == [("reviewed", "Billing")]


def test_deleting_an_entry_counts_its_messages_and_spares_a_later_one(desk, inbox, arrive, mails):
    question = desk.post(f"{inbox}delete/", {"submission": mails[1].pk})
    assert "Delete 2 messages?" in question.text
    later = arrive("c", "Well?", "a")
    desk.post(f"{inbox}delete/", fields_of(question, "submission") | {"counted": ""})
    assert listed(desk.get(inbox)) == list(Submission.objects.all()) == [later]


def test_nobody_is_handed_a_new_reply_in_a_conversation_that_someone_has_open(
    desk, cast, inbox, arrive, mails
):
    claims.claim(mails[0], cast.owner)
    arrive("c", "Well?", "a")
    assert "Other people have all of these messages open." in desk.post(f"{inbox}next/", follow=True).text


def test_a_labeller_splits_a_reply_off_and_a_viewer_cannot(desk, cast, mails):
    form = {"action": "split", "message": mails[1].pk}
    desk.force_login(cast.viewer)
    assert desk.post(mails[0].get_absolute_url(), form).status_code == 403
    desk.force_login(cast.labeller)
    page = desk.post(mails[0].get_absolute_url(), form, follow=True)
    assert "This is now a conversation of its own, in Sorted." in page.text
    assert not together(*mails)
    assert labels_of(*mails) == ["Billing", "Delivery"]


def test_more_conversations_and_more_replies_take_no_more_queries(desk, inbox, arrive, mails):
    def queries():
        desk.get(mails[0].get_absolute_url())
        with CaptureQueriesContext(connection) as made:
            desk.get(inbox)
            desk.get(mails[0].get_absolute_url())
        return len(made)

    before = queries()
    for name in "cde":
        arrive(name, "parcel")
        arrive(name * 2, "Thanks", name)
        arrive(name * 3, "Well?", "a")
    assert queries() == before


@pytest.mark.parametrize("chosen", [("all", None), ("unsure", None), ("new", "Billing")])
def test_a_trays_entries_come_in_order_from_an_index(model, chosen):
    entries = trays.Selection(*chosen).entries(model, label_book.read(model))
    with CaptureQueriesContext(connection) as made:
        list(entries.values_list("pk")[:30])
    if connection.vendor == "postgresql":  # It would rightly sort so small a table.
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL enable_sort = off")
    steps = plan(made[0]["sql"])
    assert "submissions_by_" in steps
    assert not re.search("TEMP B-TREE|Sort", steps)
