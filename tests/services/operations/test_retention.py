import os
from datetime import timedelta

from django.utils import timezone

from classifier.models import Delivery, Submission
from classifier.services.delivery import deliveries
from classifier.services.inbox import decisions, inboxes, receiving
from classifier.services.operations import timetable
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
    inboxes.delete_expired()
    assert sorted(each.summary for each in Submission.objects.all()) == ["failed", "unsure", "waiting"]

    decisions.mark_done(messages["unsure"], user=None)
    deliveries.cancel(Delivery.objects.all())
    inboxes.delete_expired()
    assert not Submission.objects.exists()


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
