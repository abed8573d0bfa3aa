from datetime import UTC, datetime, timedelta

import pytest

from classifier.bayes import shares
from classifier.models import PastDay, Submission
from classifier.services.data import labels
from classifier.services.inbox import inboxes, rules
from classifier.services.operations import deletion
from classifier.services.reports import checks, past, subjects
from classifier.services.reports.choices import Choices
from tests.services.reports.visits import report_of, shares_in
from tests.support import project_inboxes
from tests.support.project_inboxes import NORMAL_BAD, URGENT_BAD

LONG_AGO = datetime(2020, 3, 4, 12, tzinfo=UTC)


@pytest.fixture
def desk(team):
    return project_inboxes.Desk(team, trained=("Urgency", "Themes"))


def report(desk, by=(), **choices):
    return report_of(desk.dataset, by, source="inbox", source_id=desk.model.pk, **choices)


def as_reply(message, first):
    Submission.objects.filter(pk=message.pk).update(conversation=first.conversation_id, is_inherited=True)


def test_a_conversation_counts_once_and_only_a_person_labels_it(desk):
    rules.add(desk.model, ["refund"], "Good", user=None)
    first, reply, robot, ruled, reviewed = map(desk.submit, [*[URGENT_BAD] * 3, "awful refund", NORMAL_BAD])
    as_reply(reply, first)
    Submission.objects.filter(pk=robot.pk).update(tray=Submission.Tray.SET_ASIDE)
    desk.review(reviewed, "Good")
    assert ruled.decided_by == "rule"
    whole = report(desk).whole
    assert (whole.texts, whole.labelled) == (3, 1)
    assert {each.label: (each.by_people, each.by_model) for each in whole.shares} == {
        "Bad": (0, 2),
        "Good": (1, 0),
    }
    urgency = report(desk, ["Sentiment"], question=desk.question("Urgency").pk)
    assert urgency.whole.texts == 3
    assert [part.heading.key for part in urgency.breakdowns[0].parts] == ["Bad", "Good"]


def test_the_counts_outlive_retention_hold_no_text_and_follow_a_renaming(desk):
    old = [desk.submit(text) for text in (URGENT_BAD, NORMAL_BAD, "lovely no hurry")]
    desk.review(old[1], "Good")
    as_reply(desk.submit(URGENT_BAD), old[0])
    desk.submit(NORMAL_BAD)
    Submission.objects.filter(pk__in=[each.pk for each in old]).update(created=LONG_AGO, settled=LONG_AGO)
    asked = [each.pk for each in desk.dataset.shown_questions]
    before = [shares_in(report(desk, ["Date received"], question=each)) for each in asked]
    inboxes.keep_for(desk.model, 30)
    for _ in range(2):
        past.delete_expired()
    assert Submission.objects.count() == 2
    after = [shares_in(report(desk, ["Date received"], question=each)) for each in asked]
    for kept, live in zip(after, before, strict=True):
        assert list(kept) == list(live)
        for key, row in live.items():
            assert kept[key] == pytest.approx(row, abs=0.001)
    stored = PastDay.objects.get(question=desk.model.question_id)
    assert all(name.isdecimal() for name in shares.Sums.from_bytes(stored.sums).labels)

    labels.rename(desk.dataset, ["Bad"], "Poor", user=None)
    assert shares_in(report(desk, ["Arrived by"]))["(deleted)", "Poor"]["texts"] == 3
    assert report(desk, since=LONG_AGO.date() + timedelta(days=1)).whole.texts == 1
    deletion.delete_inbox(desk.fresh())
    assert not PastDay.objects.exists()


@pytest.mark.slow
def test_asking_twice_draws_one_lot_of_checks_and_every_change_is_noticed(desk, monkeypatch):
    monkeypatch.setattr(checks, "AT_A_TIME", 2)
    monkeypatch.setattr("classifier.services.submissions.random_checks.SHARE", 0)
    subject = subjects.find(Choices(dataset=desk.dataset.pk, source="inbox", source_id=desk.model.pk))
    states = []
    for _ in range(4):
        desk.submit(URGENT_BAD)
        states.append(repr(subject.texts.state(subject.questions)))
    assert [checks.draw_messages(desk.model) for _ in range(2)] == [(2, 0), (2, 0)]
    for drawn in Submission.objects.filter(spot_check=True):
        desk.review(drawn, "Bad")
        states.append(repr(subject.texts.state(subject.questions)))
    assert report(desk).whole.checks == 2
    assert len(set(states)) == 6
