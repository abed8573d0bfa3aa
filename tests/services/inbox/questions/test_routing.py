from datetime import timedelta

import pytest
from django.utils import timezone

from classifier.models import Delivery, Example, Submission
from classifier.services.data import examples, labels, undoing
from classifier.services.data.questions import questions
from classifier.services.delivery import deliveries, destinations
from classifier.services.inbox import inboxes, label_sync
from classifier.services.inbox.questions import late_answers
from tests.support.project_inboxes import NORMAL_BAD, ONLY_BAD, URGENT_BAD, held, take_queued


def test_destinations_combine_questions_and_follow_a_change_to_any_answer(desk):
    desk.destination("bad", ["Bad"])
    desk.destination("bad-and-urgent", ["Bad"], Urgency=["Urgent"])
    desk.destination("urgent", Urgency=["Urgent"])
    desk.submit("lovely no hurry")
    assert take_queued() == []
    message = desk.submit(URGENT_BAD)
    assert take_queued() == [("bad", "sorted"), ("bad-and-urgent", "sorted"), ("urgent", "sorted")]

    desk.review(message, "Bad", Urgency=["Urgent"], Themes=["Price"])
    assert take_queued() == []
    desk.review(message, Urgency=["Normal"])
    assert take_queued() == [("bad", "corrected"), ("bad-and-urgent", "withdrawn"), ("urgent", "withdrawn")]

    unsure = desk.submit("reply immediately")
    assert (unsure.tray, take_queued()) == ("unsure", [("urgent", "sorted")])
    desk.review(unsure, "Bad", Urgency=["Urgent"])
    assert take_queued() == [("bad", "sorted"), ("bad-and-urgent", "sorted")]


def test_a_message_whose_needed_answer_is_open_is_held_reported_kept_and_then_sent_once(desk):
    desk.destination("bad", ["Bad"])
    desk.destination("urgent", ["Bad"], Urgency=["Urgent"])
    desk.destination("themes", ["Bad"], Themes=["Price", "Staff"])
    desk.destination("triage", [], unsure=True)
    message = desk.submit(f"{ONLY_BAD} the price and the bill the staff and nurse")
    assert (take_queued(), held()) == ([("bad", "sorted"), ("triage", "unsure")], ["themes", "urgent"])
    assert [each.undecided for each in deliveries.troubled(desk.model.destinations.all())] == [1, 1]

    long_ago = timezone.now() - timedelta(days=60)
    Submission.objects.update(created=long_ago, settled=long_ago)
    Delivery.objects.update(created=long_ago)
    deliveries.trim_log()
    assert not inboxes.older_than(desk.model, 1).exists()

    desk.destination("newcomer", Themes=["Price"])
    desk.train("Themes")
    for _ in range(2):
        late_answers.answer_waiting()
    assert (take_queued(), held()) == ([("themes", "sorted")], ["urgent"])
    desk.review(message, Urgency=["Urgent"])
    assert (take_queued(), held()) == ([("urgent", "sorted")], [])


@pytest.mark.slow
def test_a_condition_outlasts_renaming_and_holds_mail_while_its_question_is_removed(desk):
    urgency = desk.question("Urgency")
    urgent = desk.destination("urgent", ["Bad"], Urgency=["Urgent"])
    labels.rename(urgency, ["Urgent"], "Now", user=None)
    removal = questions.remove(urgency, user=None)
    desk.submit(URGENT_BAD)
    desk.submit(NORMAL_BAD)
    late_answers.answer_waiting()
    assert (take_queued(), held()) == ([], ["urgent", "urgent"])

    undoing.undo(removal, user=None)
    late_answers.answer_waiting()
    assert (take_queued(), held()) == ([("urgent", "sorted")], [])

    questions.remove(urgency, user=None)
    desk.submit(NORMAL_BAD)
    destinations.change(urgent, address="", labels=["Bad"], unsure=False, name="urgent")
    assert (take_queued(), held()) == ([("urgent", "sorted")], [])


@pytest.mark.slow
def test_deliveries_carry_every_answer_and_one_address_gets_one_copy(desk, receiver, mail_server, work):
    desk.destination("hook", address=receiver.url, Urgency=["Urgent"])
    desk.destination("bad", ["Bad"], kind="mail", address="desk@example.org")
    desk.destination("urgent", kind="mail", address="desk@example.org", Urgency=["Urgent"])
    message = desk.submit(URGENT_BAD)
    work()
    [mail] = mail_server.mails
    assert (
        mail.get_body()
        .get_content()
        .startswith("Sorted as Bad. Themes: unsure. Urgency: Urgent. Correct it:")
    )
    urgency = receiver.taken[0].json["data"]["questions"]["Urgency"]
    assert (urgency["label"], urgency["decided_by"], urgency["answer"]["status"]) == ("Urgent", "model", "ok")

    desk.review(message, Urgency=["Normal"])
    work()
    moved = receiver.taken[1].json["data"]["questions"]["Urgency"]
    assert moved == {"moved_from": "Urgent", "moved_to": "Normal"}
    assert [each["X-ClearBayes-Event"] for each in mail_server.mails[1:]] == ["submission.corrected"]


@pytest.mark.slow
def test_tidying_an_old_message_sends_only_what_was_owed(desk):
    desk.destination("normal", Urgency=["Normal"])
    desk.destination("urgent", Urgency=["Urgent"])
    desk.destination("staff", ["Bad"], Themes=["Staff"])
    desk.review(desk.submit(URGENT_BAD), "Bad", Urgency=["Urgent"])
    assert take_queued() == [("urgent", "sorted")]
    Submission.objects.update(created=timezone.now() - timedelta(days=30))
    example = Example.objects.live(desk.dataset).get(number=25)
    examples.relabel(
        example, {desk.question("Urgency"): ["Normal"], desk.question("Themes"): ["Staff"]}, user=None
    )
    label_sync.catch_up_everywhere()
    assert (take_queued(), held()) == ([("staff", "sorted")], [])
