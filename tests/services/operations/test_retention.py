import os
from datetime import timedelta

from django.utils import timezone

from classifier.models import Delivery, Submission
from classifier.services.delivery import deliveries
from classifier.services.inbox import decisions, inboxes, receiving
from classifier.services.operations import timetable
from classifier.services.reports import past
from tests.support import connections


def follow_the_timetable():
    for entry in timetable.ENTRIES:
        entry.action()


def test_retention_spares_a_message_until_it_is_decided_and_delivered(movie_model):
    texts = ["unsure", "done", "failed", "waiting", "delivered"]
    messages = {
        text: receiving.receive(movie_model, receiving.Message("api", {"text": text})).submission
        for text in texts
    }
    for text in texts[1:]:
        decisions.mark_done(messages[text], user=None)
    destination = connections.failed_delivery(messages["failed"]).destination
    for state in ("waiting", "delivered"):
        destination.deliveries.create(submission=messages[state], event=Delivery.Event.SORTED, state=state)
    inboxes.keep_for(movie_model, 30)
    Submission.objects.update(created=timezone.now() - timedelta(days=31))

    assert inboxes.older_than(movie_model, 30).count() == 2
    past.delete_expired()
    assert sorted(each.summary for each in Submission.objects.all()) == ["failed", "unsure", "waiting"]

    decisions.mark_done(messages["unsure"], user=None)
    deliveries.cancel(Delivery.objects.all())
    past.delete_expired()
    assert not Submission.objects.exists()


def test_an_old_message_that_is_sorted_or_delivered_at_last_stays_long_enough_to_be_read(movie_model):
    sorted_late, delivered_late = (
        receiving.receive(movie_model, receiving.Message("api", {"text": text})).submission
        for text in ("good", "great")
    )
    decisions.mark_done(delivered_late, user=None)
    connections.failed_delivery(delivered_late)
    inboxes.keep_for(movie_model, 30)
    Submission.objects.update(created=timezone.now() - timedelta(days=40))

    def left_after(days):
        then = timezone.now() - timedelta(days=days)
        Submission.objects.filter(pk=sorted_late.pk).update(tray=Submission.Tray.SORTED, settled=then)
        Delivery.objects.update(state=Delivery.State.DELIVERED, last_attempt=then)
        past.delete_expired()
        return Submission.objects.count()

    assert [left_after(days) for days in (0, 6, 8)] == [2, 2, 0]


def test_only_the_sites_own_upgrade_backups_expire_and_after_a_month(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    folder = tmp_path / "backups"
    folder.mkdir()
    for name, days in {"before-upgrade-1.zip": 31, "before-upgrade-2.zip": 29, "mine.zip": 400}.items():
        (folder / name).touch()
        made = (timezone.now() - timedelta(days=days)).timestamp()
        os.utime(folder / name, (made, made))
    follow_the_timetable()
    assert sorted(path.name for path in folder.iterdir()) == ["before-upgrade-2.zip", "mine.zip"]
