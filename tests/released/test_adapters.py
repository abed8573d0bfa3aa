"""What `classifier.released` answers with works as the release's own did. Each is reached by its old path."""

import io
import math
import subprocess
import sys
import tempfile
from fractions import Fraction
from importlib import import_module

import pytest
from django.db import connection, transaction
from django.http import Http404
from django.utils.module_loading import import_string

from classifier import bayes, tabular
from classifier.models import Example, Job, Team, User
from classifier.models.datasets import encode_cells
from classifier.services.background import kinds
from classifier.services.files import import_rows
from classifier.services.intake import public_forms
from classifier.web.calculations import verdict
from nbsite import children
from tests.support import build
from tests.support.datasets import contents
from tests.support.sites import ROOT


def old(path):
    return import_module(f"classifier.{path}")


def test_the_formulas_give_the_blackboards_numbers(movie_model):
    assert old("bayes.formulas").log_smoothed(2, 1.0) == pytest.approx(math.log(3))
    [part] = movie_model.live.model.counted
    ratio = old("bayes.working").ratio_of(part, 0, 1, 2, 1.0)
    assert ratio.value == Fraction(1 + 1, part.totals[0] + part.size)


def test_a_date_is_recognised():
    pattern = old("tabular.guessing").DATE
    assert [bool(pattern.fullmatch(text)) for text in ("3 Mar 2024", "Mar")] == [True, False]


def test_the_scanner_steps_through_an_array():
    scanner = old("services.model_files").Scanner(io.StringIO(' [1, {"a": 2}]'), lambda done: None)
    assert [scanner.value() for _ in scanner.members("[", "]")] == [1, {"a": 2}]


def test_the_tables_of_jobs_lead_to_what_runs_them():
    for name, path in old("services.runner").HANDLERS.items():
        assert import_string(path) is kinds.job_kind(name).handler
    shard_handlers = old("services.shards").HANDLERS
    assert import_string(shard_handlers[Job.Kind.TRAIN]) is old("services.training").count_shard
    assert set(Job.READ_ONLY) == {name for name in Job.Kind if kinds.job_kind(name).read_only}


def test_jobs_are_locked_in_order(movie_model):
    with transaction.atomic():
        assert old("services.jobs").locked_ids(Job.objects.all()) == sorted(
            job.pk for job in Job.objects.all()
        )


def test_a_team_takes_the_first_free_slug(team):
    assert old("services.teams").with_free_slug("Help", team.slug).slug == f"{team.slug}-2"
    assert Team.objects.count() == 2


def test_a_live_version_and_its_words_are_read(movie_model):
    version = movie_model.live
    with connection.cursor() as cursor:
        cursor.execute(old("services.answers").LIVE, [movie_model.team_id, movie_model.name])
        assert cursor.fetchone()[1] == version.pk
    assert len(old("services.classifying").held_words(version, version.created)) == version.words


def test_examples_are_found_and_batched(team):
    dataset = build.dataset(team, [*build.MOVIES, ("a film", "")])
    first = old("services.labelling").first_among(examples=Example.objects.live(dataset), numbers=[9, 3, 1])
    assert first.number == 3
    [batch] = old("services.file_predictions").example_batches(dataset, True)
    assert batch.originals[::4] == [["a great movie", "Positive"], ["a film", None]]
    assert batch.cells == [None, None, None, None, ["a film"]]


def test_rows_are_written_as_the_caller_arranges_them(team, monkeypatch):
    def write(attempt, change, layout, columns, skipped):
        with tempfile.TemporaryFile("w+") as spool:
            skipped = old("services.skipped_rows").SkippedRows(layout, spool)
            return old("services.imports").write_rows(attempt, change, layout, shouted, skipped)

    def shouted(cells):
        return encode_cells([cell.upper() for cell in cells])

    monkeypatch.setattr(import_rows, "write", write)
    assert contents(build.dataset(team))[1] == ("A GREAT MOVIE", "Positive")


def test_the_proxys_options_follow_the_settings(settings):
    settings.TRUSTED_PROXY = "10.0.0.1"
    options = old("management.commands.serve").proxy_options()
    assert (options["url_scheme"], options["trusted_proxy"]) == ("http", "10.0.0.1")


def test_a_child_is_a_worker_that_shows_life_and_ends_with_its_parent(monkeypatch):
    program = (
        "import django, threading; django.setup(); from classifier.management.commands import worker; "
        "threading.Thread(target=worker.show_life, daemon=True).start(); worker.exit_when_input_closes()"
    )
    asked = []
    start = subprocess.Popen

    def start_without_celery(arguments, **options):
        asked.append(arguments[-2:])
        return start([sys.executable, "-c", program], cwd=ROOT, **options)

    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "nbsite.settings")
    monkeypatch.setattr(children.subprocess, "Popen", start_without_celery)
    child = old("management.workers").Child()
    with child.process:
        assert child.wait_until_started()
        assert not child.has_ended()
        child.process.stdin.close()
        assert (child.process.wait(), child.has_ended()) == (0, True)
        child.listen()
    assert asked == [["worker", "--exit-with-parent"]]


def test_a_calculations_helpers_spell_and_tint(movie_model):
    notation = old("web.calculations.notation")
    assert notation.fraction(Fraction(1, 10**30)) == ""
    assert (
        notation.value(Fraction(1, 4), math.log(0.25), "fractions")
        == notation.fraction(Fraction(1, 4))
        == "1/4"
    )
    subject = old("web.calculations.subject").of_version(movie_model.live)
    calculation = bayes.calculate(subject.model, ["great"], subject.lookup)
    labels = verdict.ranked(calculation, old("web.inbox.trays").colours_of(movie_model))
    [passage] = verdict.passages(calculation, ["great"], verdict.tinted(labels, labels[1]), 100)
    assert [(piece.text, piece.favours.name) for piece in passage.pieces if piece.key] == [
        ("great", "Positive")
    ]


def test_a_form_and_its_trays_are_found(movie_model, rf):
    form = public_forms.publish(movie_model, title="Reviews")
    sent = public_forms.submit(form, {"text": "great"})
    trays = old("web.inbox.trays")
    request = rf.get("/", {"tray": "new", "label": "Positive", "page": 2})
    assert list(trays.chosen(request, form)) == [sent]
    assert trays.tray_query(request) == {"tray": "new", "label": "Positive"}
    assert trays.numbers(["7", "x", "9" * 19]) == [7]
    assert old("web.public_forms.sending").published(form.key) == form
    with pytest.raises(Http404):
        old("web.public_forms.sending").published("another")


def test_a_files_columns_have_their_roles(team):
    layout = old("services.imports").preview(build.upload(team), tabular.Choices(), None)
    assert old("web.imports.forms").roles_in(layout) == {"text": "text", "label": "label"}


def test_the_reset_form_mails_a_user_once(db):
    user = User.objects.create_user("ann", "ann@example.org", "a password")
    form = old("web.accounts.resetting").MailForm()
    assert [form.get_users(user.email), form.get_users(user.email)] == [[user], []]
