"""An erasure takes all that holds the person, and nothing else."""

import gzip
import io
import re
import zipfile
from email.message import EmailMessage

import openpyxl
import polars as pl
import pytest
from django.contrib.admin.models import CHANGE, LogEntry
from django.urls import reverse

from classifier import tabular
from classifier.errors import Refusal
from classifier.models import Example, Job, Role, SavedInput, Submission, Token, Upload
from classifier.services import message_deletion
from classifier.services.background import runner
from classifier.services.data import examples, undoing
from classifier.services.files import exports, imports
from classifier.services.inbox import decisions, inbox_exports, receiving
from classifier.services.inbox.trays import Selection
from classifier.services.operations.erasure import erasing, files
from classifier.services.operations.erasure.phrases import Phrase
from classifier.services.operations.erasure.scope import Scope
from classifier.services.people import tokens
from classifier.services.serving import saved_inputs
from tests.support import build, tickets
from tests.support.commands import command, command_json

ANN = "ann@example.org"
# SQLite cannot be rewritten inside a test's transaction.
erases = pytest.mark.django_db(transaction=True)


def receive(model, text, sender=""):
    return receiving.receive(model, receiving.Message("api", {"text": text}, sender=sender)).submission


def teach(model, text, sender=""):
    message = receive(model, text, sender)
    decisions.review(message, "Positive", seen=None, user=None)
    message.refresh_from_db()
    return message


def erase(team, typed=ANN):
    return build.finished(erasing.start(team, Phrase(typed), user=None))


def start_import(upload, name):
    return imports.start(upload, name=name, choices=tabular.Choices(header=True), user=None)


def has_file(job):
    job.refresh_from_db()
    return bool(job.output) and job.output.storage.exists(job.output.name)


@erases
def test_an_address_does_not_take_a_longer_one_with_it(team, movie_model):
    receive(movie_model, "good", ANN)
    joann = receive(movie_model, "good", f"jo{ANN}")
    erase(team)
    assert list(Submission.objects.all()) == [joann]


@erases
def test_a_phrase_that_nothing_holds_deletes_and_stops_nothing(team, cast, movies, settings, tmp_path):
    backup = settings.DATA_DIR / "backups" / "before-upgrade-20260101-000000.zip"
    backup.parent.mkdir(exist_ok=True)
    backup.write_text(ANN)
    download = build.finished(exports.start(movies, "csv", user=None))
    upload = build.upload(team)
    running = exports.start(movies, "xlsx", user=None)
    runner.claim(running.pk, running.attempt)
    tokens.create(cast.other_team, name=ANN, role=Role.VIEWER, user=None)
    LogEntry.objects.log_actions(cast.owner.pk, Token.objects.all(), CHANGE)

    assert erase(team).message == "Nothing held that phrase."

    assert (backup.exists(), has_file(download), list(Upload.objects.all())) == (True, True, [upload])
    assert Job.objects.values_list("state", "attempt").get(pk=running.pk) == ("running", 1)
    assert LogEntry.objects.get().object_repr == ANN
    backup.unlink()


@erases
def test_an_example_is_found_by_its_sender_after_edits_and_undo_when_its_message_is_gone(team, movie_model):
    dataset = movie_model.dataset
    number = teach(movie_model, "a splendid zebra", ANN).example_number
    message_deletion.delete(Submission.objects.all())
    examples.edit(tickets.live(dataset, number), ["a zebra"], "Negative", user=None)
    undoing.undo(dataset.changes.latest("revision"), user=None)
    assert set(Example.objects.filter(number=number).values_list("sender", flat=True)) == {ANN}
    learnt = build.model(dataset).live
    assert f"{ANN} · a splendid zebra" in command("erase", ANN, "--team", team.slug)

    assert erase(team).result["erased"] == {"example": 1, "version": 1}

    assert not Example.objects.filter(number=number).exists()
    assert not learnt.word_counts.exists()


@erases
def test_only_the_files_and_jobs_that_hold_the_person_are_touched(team, movie_model, signed_in):
    dataset = movie_model.dataset
    earlier = build.finished(exports.start(dataset, "csv", user=None))
    teach(movie_model, "=a splendid zebra", ANN)
    later = build.finished(exports.start(dataset, "csv", user=None))
    trays = {
        tray: build.finished(inbox_exports.start(movie_model, Selection(tray), "xlsx", user=None))
        for tray in ("all", "unsure")
    }
    saved_inputs.keep(movie_model, ["=a splendid zebra"])
    saved_inputs.keep(movie_model, ["a splendid film"])
    erasure = erasing.start(team, Phrase(ANN), user=None)
    hers = start_import(build.upload(team, [("text", "label"), (f"from {ANN}", "a")]), "hers")
    unrelated = start_import(build.upload(team, [("text", "label"), (f"from jo{ANN}", "Positive")]), "movies")
    reading = exports.start(dataset, "jsonl", user=None)
    runner.claim(reading.pk, reading.attempt)

    build.finished(erasure)

    assert [has_file(job) for job in (earlier, later, trays["all"], trays["unsure"])] == [
        True,
        False,
        False,
        True,
    ]
    assert "has been erased" in signed_in("viewer").get(later.get_absolute_url()).text
    assert list(SavedInput.objects.values_list("cells", flat=True)) == [["a splendid film"]]
    hers.refresh_from_db()
    assert (hers.state, hers.message, hers.upload) == ("cancelled", erasing.STOPPED, None)
    build.finished(unrelated)
    assert (build.finished(reading).attempt, b"zebra" in reading.output.read()) == (2, False)


def as_workbook(text, place):
    book = openpyxl.Workbook()
    for row in build.MOVIES:
        book.active.append(row)
    if place == "comment":
        book.active["A2"].comment = openpyxl.comments.Comment(text, "Someone")
    else:
        book.create_sheet("Notes")["A1"] = text
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def as_parquet(text):
    file = io.BytesIO()
    pl.DataFrame({"text": [text * 20]}).write_parquet(file)
    return file.getvalue()


def as_mail(text, place):
    mail = EmailMessage()
    mail["From"] = "someone@example.net"
    mail["Cc"] = text if place == "header" else "other@example.net"
    mail.set_content(text if place == "body" else "Hello", cte="base64")
    if place == "attachment":
        mail.add_attachment(f"Write to {text} today", filename="note.txt", cte="base64")
    return bytes(mail)


def as_mailbox(text):
    separator = b"From someone@example.net Mon Mar  4 10:00:00 2024\n"
    return b"".join(separator + as_mail(each, "attachment") for each in ("nobody", text))


def as_zipped_mail(text, place):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("billing/1.eml", as_mail(text, place))
    return file.getvalue()


FILES = {
    "utf-16.csv": lambda text: f"text,label\n{text},a\n".encode("utf-16"),
    "packed.csv.gz": lambda text: gzip.compress(f"text,label\n{text},a\n".encode()),
    "escaped.jsonl": lambda text: f'{{"text": "Hi\\n{text}"}}\n'.encode(),
    "second sheet.xlsx": lambda text: as_workbook(text, "sheet"),
    "comment.xlsx": lambda text: as_workbook(text, "comment"),
    "rows.parquet": lambda text: as_parquet(f"{text} "),
    "body.zip": lambda text: as_zipped_mail(text, "body"),
    "header.zip": lambda text: as_zipped_mail(text, "header"),
    "attachment.zip": lambda text: as_zipped_mail(text, "attachment"),
    "attachment.mbox": as_mailbox,
    "attachment.mbox.gz": lambda text: gzip.compress(as_mailbox(text)),
    "unreadable.pdf": lambda text: f"%PDF-1.4 ({text})".encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_an_upload_is_searched_in_any_format(team, name):
    hers, _ = (build.upload(team, FILES[name](address), name) for address in (ANN, f"jo{ANN}"))
    assert [each.pk for each in files.uploads_holding(Scope(team, Phrase(ANN)))] == [hers.pk]


@erases
def test_what_the_owner_unticks_stays_with_the_other_of_its_pair(team, movie_model, signed_in):
    by_message, by_example, _ = (teach(movie_model, f"Ann Lee wrote {word}") for word in "abc")
    upload = build.upload(team, [("text",), ("the other Ann Lee",)])
    owner = signed_in("owner")
    page = owner.post(reverse("erasure_search", args=[team.slug]), {"phrase": "ann lee"}).text
    ticked = set(re.findall(r'name="erase" value="([^"]*)"[^>]* checked', page))
    unticked = {
        f"message:{by_message.pk}",
        f"example:{movie_model.dataset_id}:{by_example.example_number}",
        f"uploaded-file:{upload.pk}",
    }
    assert len(ticked) == 7
    assert unticked < ticked
    listed = re.search(r'name="listed" value="([^"]*)"', page)[1]

    sent = {"phrase": "ann lee", "listed": listed, "erase": sorted(ticked - unticked)}
    owner.post(reverse("erase", args=[team.slug]), sent)
    build.run_jobs()

    assert set(Submission.objects.all()) == {by_message, by_example}
    assert [row.cells for row in Example.objects.filter(number__gt=4)] == [
        ["Ann Lee wrote a"],
        ["Ann Lee wrote b"],
    ]
    assert Upload.objects.get() == upload


@erases
def test_the_command_keeps_what_it_is_told_to_and_refuses_a_misspelt_key(team, movie_model):
    kept, _ = (receive(movie_model, "good", ANN) for _ in range(2))
    erase_with = ("erase", ANN, "--team", team.slug, "--keep")
    assert f"[message:{kept.pk}]" in command(*erase_with[:-1])
    for key in (f"mesage:{kept.pk}", str(kept.pk), f"example:{kept.pk}"):
        with pytest.raises(Refusal, match="is not the key"):
            command(*erase_with, key, "--yes")
    assert command_json(*erase_with, f"message:{kept.pk}", "--yes")["erased"] == {"message": 1}
    assert list(Submission.objects.all()) == [kept]
