import json
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from django.db import connection

from classifier.errors import Refusal
from classifier.models import Dataset, Example, Job
from classifier.services.operations import backups, restoring
from tests.promises.releases import POPULATE
from tests.support import build
from tests.support.sites import Site

EVERY_ROW = """
import json
from django.apps import apps
def plain(value):
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)
models = apps.get_models(include_auto_created=True)
rows = {each._meta.db_table: list(each._base_manager.order_by("pk").values()) for each in models}
print(json.dumps(rows, default=plain))
"""


def lasting(tables):
    """Without what a restore drops, or the job that it queues again."""
    jobs = [job for job in tables["classifier_job"] if job["state"] != "queued"]
    return {name: rows for name, rows in tables.items() if name not in backups.FLEETING} | {
        "classifier_job": jobs
    }


def files(site):
    return {file.name: file.read_bytes() for file in (site.folder / "data" / "files").iterdir()}


@pytest.mark.own_servers
@pytest.mark.slow
def test_every_row_and_file_survives_a_move_to_postgresql_and_back(tmp_path_factory):
    first, second, third = (
        Site(tmp_path_factory.mktemp("site"), on_servers=on) for on in (False, True, False)
    )
    first.python(POPULATE)
    before = json.loads(first.python(EVERY_ROW))
    assert [name for name, rows in before.items() if not rows] == [], "Give them a row in population.py"
    for old, new in ((first, second), (second, third)):
        old.run("backup", "all.zip")
        new.run("restore", old.folder / "all.zip")
        assert lasting(json.loads(new.python(EVERY_ROW))) == lasting(before)
        assert files(new) == files(first) != {}
    assert second.json("train", "movies", "--preset", "textbook")["version"] == 3


@pytest.mark.own_servers
@pytest.mark.slow
def test_serve_backs_sqlite_up_before_migrating_and_that_older_backup_restores(tmp_path_factory):
    old, new = (Site(tmp_path_factory.mktemp("site"), on_servers=False) for _ in range(2))
    (old.folder / "movies.csv").write_bytes(build.as_csv(build.MOVIES))
    old.run("import_dataset", "movies.csv", "--name", "movies")
    old.run("migrate", "axes", "0006")
    with old:
        old.serve("--workers", 0)
    [backup] = (old.folder / "data" / "backups").iterdir()
    assert "axes_accessfailurelog" not in json.loads(zipfile.ZipFile(backup).read("manifest.json"))["tables"]
    new.run("restore", backup)
    assert new.python("print(Example.objects.count(), AccessFailureLog.objects.count())") == "4 0\n"

    with closing(
        sqlite3.connect(new.folder / "data" / "clearbayes.sqlite3", isolation_level=None)
    ) as database:
        database.execute(
            "INSERT INTO django_migrations VALUES (NULL, 'classifier', '9999_later', '2030-01-01')"
        )
    assert "newer release" in new.run("serve", "--port", 0, check=False).stderr


@pytest.fixture
def backup(transactional_db, movies, tmp_path):
    """Of a dataset and an upload. Since then, the dataset has been renamed."""
    build.upload(movies.team)
    backups.write(tmp_path / "backup.zip")
    Dataset.objects.update(name="films")
    return tmp_path / "backup.zip"


def name():
    return Dataset.objects.get().name


@pytest.mark.slow
def test_a_restore_overwrites_only_when_told_to(backup):
    with pytest.raises(Refusal, match="--replace"):
        restoring.restore(backup)
    assert name() == "films"
    restoring.restore(backup, replace=True)
    assert name() == "movies"
    assert build.model(Dataset.objects.get()).live.size == 4


def test_a_backup_replaces_only_a_backup(backup):
    backups.write(backup)
    backup.write_text("notes")
    with pytest.raises(Refusal, match="is not a backup"):
        backups.write(backup)
    assert [(file.name, file.read_text()) for file in backup.parent.iterdir()] == [("backup.zip", "notes")]


@pytest.mark.slow
def test_a_backup_is_of_one_moment_and_holds_no_writer_up(backup):
    def write_elsewhere(step, share):
        with closing(connection.copy()) as other, other.cursor() as cursor:
            cursor.execute("UPDATE classifier_example SET label = 'later'")

    backups.write(backup, write_elsewhere)
    assert Example.objects.filter(label="later").count() == 4
    restoring.restore(backup, replace=True)
    assert not Example.objects.filter(label="later").exists()


@pytest.mark.slow
def test_a_job_that_was_running_is_queued_again(backup):
    Job.objects.update(state=Job.State.RUNNING)
    backups.write(backup)
    restoring.restore(backup, replace=True)
    assert list(Job.objects.values_list("state", "attempt")) == [("queued", 2)]


def rewritten(backup, member, change):
    copy = backup.with_name("changed.zip")
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            content = change(old.read(name)) if name.startswith(member) else old.read(name)
            if content is not None:
                new.writestr(name, content)
    return copy


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("tables/classifier_example.", lambda rows: rows.partition(b"\n")[2], "damaged"),
        ("tables/classifier_example.", lambda rows: rows.splitlines(True)[0] * 4, "damaged"),
        ("tables/classifier_team", lambda rows: b"[999," + rows.partition(b",")[2], "damaged"),
        ("files/", lambda content: None, "damaged"),
        ("manifest", lambda text: b"[]", "damaged"),
        ("manifest", lambda text: text.replace(b'"version": 1', b'"version": 2'), "newer release"),
        ("manifest", lambda text: text.replace(b"0001_initial", b"9999_later"), "newer release"),
    ],
)
@pytest.mark.slow
def test_a_backup_that_cannot_be_used_changes_nothing(backup, settings, member, change, cause):
    shutil.rmtree(settings.MEDIA_ROOT)
    settings.MEDIA_ROOT.mkdir()
    with pytest.raises(Refusal, match=cause):
        restoring.restore(rewritten(backup, member, change), replace=True)
    assert (name(), Example.objects.count(), list(settings.MEDIA_ROOT.iterdir())) == ("films", 4, [])


def test_a_file_that_is_cut_short_or_corrupted_is_refused(backup):
    whole, draw = backup.read_bytes(), random.Random(1)
    places = [each.header_offset for each in zipfile.ZipFile(backup).infolist()]
    for place in draw.sample(places, 10):
        for content in (whole[:place], whole[:place] + draw.randbytes(120) + whole[place + 120 :]):
            backup.write_bytes(content)
            with pytest.raises(Refusal, match="damaged"):
                restoring.restore(backup, replace=True)
    assert name() == "films"
