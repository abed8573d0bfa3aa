"""Who hears of a message that changes its label, and of one whose destination changes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from classifier.models import Change, Delivery, Submission
from classifier.services.data import bulk_changes, examples, label_book, labels, undoing
from classifier.services.delivery import deliveries, destinations, posting
from classifier.services.inbox import decisions, label_sync
from classifier.services.operations import timetable
from classifier.services.submissions.inbox_questions import InboxQuestions
from tests.services.delivery.conftest import arrived, correct, mailed


@pytest.fixture
def desks(desk):
    return desk("good", labels=["Positive"]), desk("bad", labels=["Negative"])


@pytest.fixture
def sweep(work):
    [entry] = [each for each in timetable.ENTRIES if each.name == "follow relabelled examples"]

    def sweep():
        entry.action()
        work()

    return sweep


@pytest.fixture
def confirmed(desks, submit, work, mail_server):
    """A message that was delivered as Positive, and has become an example."""
    submission = submit("great")
    work()
    correct(submission, "Positive")
    submission.refresh_from_db()
    mail_server.mails.clear()
    return submission


def label_of(submission):
    submission.refresh_from_db()
    return label_book.read(submission.classifier).name(submission.sorted_label_id)


def test_a_correction_tells_the_first_desk_to_stand_down(desks, submit, work, mail_server):
    submission = submit("great", sender="ann@example.org")
    work()
    correct(submission, "Negative")
    work()
    assert mailed(mail_server) == [("good", "Positive"), ("good", "No longer Positive"), ("bad", "Negative")]
    first, notice, _ = mail_server.mails
    assert (notice["In-Reply-To"], notice["Reply-To"]) == (first["Message-ID"], None)
    assert notice.get_content().startswith("Do not answer this: it has moved from Positive to Negative")
    assert "ann@example.org" in notice.get_content()


@pytest.mark.slow
def test_a_chat_channel_is_told_to_stand_down(model, receiver, submit, work):
    destinations.add(model, kind="slack", address=receiver.url, labels=["Positive"])
    submission = submit("great")
    work()
    correct(submission, "Negative")
    work()
    assert receiver.taken[1].json["text"].startswith("Do not answer this")


def test_only_a_webhook_that_asks_is_sent_a_withdrawal_and_it_holds_no_message(hook, submit, work, receiver):
    hook("released", labels=["Positive"])
    hook("asking", labels=["Positive"], withdrawals=True)
    hook("both", withdrawals=True)
    submission = submit("great")
    work()
    correct(submission, "Negative")
    work()
    assert arrived(receiver)[3:] == [("asking", "withdrawn", None), ("both", "corrected", "Negative")]
    assert receiver.taken[3].json["data"] == {
        "id": submission.pk,
        "external_id": None,
        "moved_from": "Positive",
        "moved_to": "Negative",
        "url": f"https://bayes.example.org{submission.get_absolute_url()}",
    }


def test_nobody_stands_down_from_what_never_came_or_was_unsure(desks, desk, submit, work, mail_server):
    desk("doubts", labels=[], unsure=True)
    unsure = submit("zebra")
    work()
    correct(unsure, "Negative")
    correct(submit("great"), "Negative")
    work()
    assert mailed(mail_server) == [("doubts", "Unsure"), ("bad", "Negative"), ("bad", "Negative")]
    assert not Delivery.objects.filter(event=Delivery.Event.WITHDRAWN).exists()


def test_a_delivery_that_was_arriving_during_the_correction_is_withdrawn(
    hook, submit, work, receiver, monkeypatch
):
    hook(labels=["Positive"], withdrawals=True)
    submission = submit("great")
    post = posting.post
    monkeypatch.setattr(posting, "post", lambda *given: (correct(submission, "Negative"), post(*given)))
    work()
    assert arrived(receiver) == [("all", "sorted", "Positive"), ("all", "withdrawn", None)]


@pytest.mark.parametrize(
    ("second", "expected"),
    [("Other", [("good", "No longer Positive")]), ("Positive", [("good", "Positive")])],
)
def test_two_quick_corrections_leave_each_desk_with_the_truth(confirmed, work, mail_server, second, expected):
    correct(confirmed, "Negative")
    correct(confirmed, second)
    work()
    assert mailed(mail_server) == expected


def test_relabelling_the_example_delivers_with_nobody_in_the_inbox_and_so_does_its_undo(
    confirmed, sweep, mail_server
):
    examples.relabel(decisions.example_of(confirmed), "Negative", user=None)
    sweep()
    sweep()
    assert mailed(mail_server) == [("good", "No longer Positive"), ("bad", "Negative")]
    undoing.undo(Change.objects.latest("pk"), user=None)
    sweep()
    assert mailed(mail_server)[2:] == [("good", "Positive"), ("bad", "No longer Negative")]


@pytest.mark.parametrize("name", ["Praise", "Negative"])
def test_a_rename_a_merge_and_their_undoing_send_nothing(confirmed, model, sweep, mail_server, name):
    labels.rename(model.dataset, ["Positive"], name, user=None)
    sweep()
    assert label_of(confirmed) == name
    undoing.undo(Change.objects.latest("pk"), user=None)
    sweep()
    assert (label_of(confirmed), mail_server.mails) == ("Positive", [])


def test_relabelling_an_old_message_sends_nothing(confirmed, sweep, mail_server):
    Submission.objects.update(created=timezone.now() - timedelta(days=8))
    examples.relabel(decisions.example_of(confirmed), "Negative", user=None)
    sweep()
    assert (label_of(confirmed), mail_server.mails) == ("Negative", [])


@pytest.mark.parametrize("was_interrupted", [False, True])
def test_one_change_of_many_messages_sends_nothing(
    confirmed, submit, model, work, sweep, mail_server, monkeypatch, was_interrupted
):
    monkeypatch.setattr(label_sync, "MOST_DELIVERED", 1)
    other = submit("great too")
    correct(other, "Positive")
    work()
    mail_server.mails.clear()
    other.refresh_from_db()
    ticked = bulk_changes.Ticked([decisions.example_of(each).pk for each in (confirmed, other)])
    bulk_changes.relabel(model.dataset, ticked, "Negative", user=None)
    if was_interrupted:
        Submission.objects.filter(pk=other.pk).update(sorted_label=label_book.read(model).named("Negative"))
    sweep()
    assert (label_of(confirmed), label_of(other), mail_server.mails) == ("Negative", "Negative", [])


def test_what_still_waits_follows_a_quiet_relabelling(desks, desk, submit, work, sweep, mail_server):
    paused = [desks[0], desk("all")]
    desk("served")
    for each in paused:
        destinations.set_paused(each, True)
    submission = submit("great")
    correct(submission, "Positive")
    work()
    mail_server.mails.clear()
    Submission.objects.update(created=timezone.now() - timedelta(days=8))
    submission.refresh_from_db()
    examples.relabel(decisions.example_of(submission), "Negative", user=None)
    sweep()
    for each in paused:
        destinations.set_paused(each, False)
    work()
    assert sorted(mailed(mail_server)) == [("all", "Negative"), ("bad", "Negative")]


def test_one_address_in_two_destinations_gets_one_mail(desk, submit, work, mail_server):
    desk("desk", labels=["Positive"])
    desk("Desk", labels=["Positive", "Negative"])
    submission = submit("great")
    work()
    for label in ("Negative", "Other"):
        correct(submission, label)
        work()
    assert [tray for _, tray in mailed(mail_server)] == ["Positive", "Negative", "No longer Negative"]


@pytest.mark.slow
def test_one_chat_channel_in_two_destinations_gets_one_post(model, receiver, submit, work, monkeypatch):
    for room, chosen in [("a", ["Positive"]), ("a", None), ("b", None)]:
        destinations.add(model, kind="slack", address=f"{receiver.url}/{room}/ending", labels=chosen)
    submit("great")
    work()
    assert [post.path for post in receiver.taken] == ["/hook/a/ending", "/hook/b/ending"]


@pytest.mark.parametrize(
    "leave",
    [
        destinations.delete,
        lambda each: destinations.change(each, address="", labels=["Negative"], unsure=False),
    ],
)
def test_the_other_destination_of_an_address_takes_over_what_waits(desk, submit, work, mail_server, leave):
    first = desk(labels=["Positive"])
    desk()
    submit("great")
    leave(first)
    work()
    assert mailed(mail_server) == [("desk", "Positive")]


def test_waiting_messages_do_not_follow_a_destination_to_other_labels(hook, submit, work, receiver):
    destination = hook("sales")
    receiver.answer = 500
    submit("great")
    submit("pathetic")
    work()
    receiver.answer = 200
    assert (
        destinations.change(destination, address=f"{receiver.url}/fault", labels=["Negative"], unsure=False)
        == 1
    )
    work()
    cancelled = Delivery.objects.get(state=Delivery.State.CANCELLED)
    assert not deliveries.can_retry(cancelled, InboxQuestions(destination.classifier))
    deliveries.retry(Delivery.objects.all())
    work()
    assert arrived(receiver) == [("fault", "sorted", "Negative")]


def test_a_waiting_message_does_not_go_where_only_an_undone_merge_sent_it(
    model, hook, submit, work, receiver
):
    hook("good", labels=["Positive"])
    hook("bad", labels=["Negative"])
    labels.rename(model.dataset, ["Positive"], "Negative", user=None)
    submit("great")
    undoing.undo(Change.objects.latest("pk"), user=None)
    work()
    assert arrived(receiver) == [("good", "sorted", "Positive")]
