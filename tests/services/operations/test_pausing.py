from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from classifier import tasks
from classifier.models import Job, Mailbox, Submission, User
from classifier.services import encryption
from classifier.services.background import heartbeats
from classifier.services.classifiers import retraining
from classifier.services.data import examples
from classifier.services.delivery import destinations, sending
from classifier.services.inbox import decisions, inboxes, public_forms, receiving
from classifier.services.mailboxes import accounts, polling
from classifier.services.operations import pausing, timetable
from tests.support import build
from tests.support.commands import command

NOTICE = "was restored from a backup, and is paused"


def follow_the_timetable():
    for entry in timetable.ENTRIES:
        entry.action()


def back_up_and_restore(tmp_path, *flags):
    command("backup", tmp_path / "all.zip")
    return command("restore", tmp_path / "all.zip", "--replace", *flags)


def connect_mailbox(model):
    password = encryption.encrypt("secret", purpose=accounts.ENCRYPTED_AS)
    return model.mailboxes.create(host="127.0.0.1", username="desk", password=password)


@pytest.fixture
def changed_model(transactional_db, movie_model, settings):
    """It retrains itself, and is due to."""
    settings.RETRAIN_QUIET = timedelta(0)
    inboxes.start(movie_model)
    examples.add(movie_model.dataset, [(["splendid"], "Positive")], user=None)
    return movie_model


@pytest.mark.slow
def test_a_restored_site_neither_sends_reads_retrains_nor_expires_until_resumed(
    changed_model, tmp_path, monkeypatch
):
    model = changed_model
    old, owed = (
        receiving.receive(model, receiving.Message("api", {"text": "good"})).submission for _ in "12"
    )
    decisions.mark_done(old, user=None)
    destination, _ = destinations.add(model, kind="webhook", address="https://desk.example/")
    destination.deliveries.create(
        submission=owed, event="submission.sorted", label_id=owed.predicted_label_id
    )
    connect_mailbox(model)
    inboxes.keep_for(model, 1)
    Submission.objects.update(created=timezone.now() - timedelta(days=2))
    assert "The site is paused" in back_up_and_restore(tmp_path)
    reached = []
    monkeypatch.setattr(sending, "_send", lambda delivery: reached.append("receiver"))
    monkeypatch.setattr(polling, "_take_turn", lambda mailbox: reached.append("mailbox"))

    def work():
        heartbeats.mark_alive("quick:1", "quick")
        follow_the_timetable()
        tasks.run_quick_task(sending.TURN.name, destination.pk)
        tasks.run_quick_task(polling.CHECK.name, Mailbox.objects.get().pk)
        build.run_jobs()
        return reached, Submission.objects.count(), model.versions.count()

    assert work() == ([], 2, 1)
    assert command("resume") == "The site is resumed.\n"
    assert work() == (["receiver", "mailbox"], 1, 2)


@pytest.mark.slow
def test_an_automatic_training_from_the_backup_waits_for_the_resumption(changed_model, tmp_path):
    [job] = retraining.start_what_is_due()
    back_up_and_restore(tmp_path)
    build.run_jobs()
    assert (changed_model.versions.count(), Job.objects.get(pk=job.pk).state) == (1, "cancelled")
    pausing.resume()
    follow_the_timetable()
    build.run_jobs()
    assert changed_model.versions.count() == 2


@pytest.mark.slow
def test_resume_skips_the_pause_even_for_a_backup_of_a_paused_site(transactional_db, movies, tmp_path):
    pausing.pause()
    assert "paused" not in back_up_and_restore(tmp_path, "--resume")
    assert not pausing.is_paused()


def test_members_see_why_nothing_moves_and_only_an_administrator_resumes(team, movie_model, signed_in):
    form = public_forms.publish(movie_model, title="Write to us")
    owner, administrator = signed_in("owner"), Client()
    administrator.force_login(User.objects.create_superuser("root"))
    pausing.pause()
    members_page = owner.get(reverse("deliveries", args=[movie_model.pk])).text
    assert (NOTICE in members_page, "Resume the site" in members_page) == (True, False)
    assert NOTICE not in owner.get(form.get_absolute_url()).text + Client().get(reverse("sign_in")).text
    owner.post(reverse("admin:resume"))
    assert pausing.is_paused()
    for address in (team.get_absolute_url(), reverse("admin:index")):
        assert "Resume the site" in administrator.get(address).text
    for _ in range(2):
        assert NOTICE not in administrator.post(reverse("admin:resume"), follow=True).text
    assert not pausing.is_paused()


def test_backup_says_to_keep_the_key_only_when_the_site_made_it(transactional_db, movies, tmp_path, settings):
    settings.DATA_DIR = tmp_path
    key_file = tmp_path / "secret_key"
    key_file.write_text(f"{settings.SECRET_KEY}\n")
    assert f"secret key, which is in {key_file}. Keep a copy" in command("backup", tmp_path / "all.zip")
    settings.SECRET_KEY = "one that the operator set"
    assert "key" not in command("backup", tmp_path / "all.zip").replace(str(tmp_path), "")


@pytest.mark.slow
def test_restore_names_the_secrets_that_it_cannot_read(transactional_db, movie_model, tmp_path, settings):
    connect_mailbox(movie_model)
    destination, _ = destinations.add(movie_model, kind="webhook", address="https://desk.example/")
    assert "cannot be read" not in back_up_and_restore(tmp_path)
    settings.SECRET_KEY = "a new disk's key"
    printed = back_up_and_restore(tmp_path)
    assert "Support (support), movies: the password of INBOX of desk at 127.0.0.1" in printed
    assert f"the secret of {destination}" in printed
    assert "Put the old key in CLEARBAYES_SECRET_KEY" in printed
