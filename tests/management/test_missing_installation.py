"""A mistyped setting must not look like an empty installation."""

import pytest
from django.core.management import call_command

from classifier.errors import Refusal
from classifier.models import Dataset
from classifier.services.operations import backups
from nbsite.cli import NEED_AN_INSTALLATION
from tests.support import build
from tests.support.sites import Site


@pytest.mark.parametrize("command", sorted(NEED_AN_INSTALLATION))
def test_a_command_that_reads_names_a_missing_data_folder_and_makes_none(tmp_path, command):
    (tmp_path / "good.zip").write_bytes(b"good")
    done = Site(tmp_path, on_servers=False).run(command, "good.zip", check=False)
    assert done.returncode == 1
    assert f"no ClearBayes installation in {tmp_path / 'data'}" in done.stderr
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("good.zip", b"good")]


@pytest.mark.own_servers
@pytest.mark.slow
def test_a_mistyped_database_file_is_not_made(tmp_path):
    site = Site(tmp_path, on_servers=False, DATABASE_URL=f"sqlite:///{tmp_path}/typo.db")
    assert "no ClearBayes installation" in site.run("backup", "new.zip", check=False).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["data"]


def test_an_empty_installation_may_not_replace_a_backup(transactional_db, team, tmp_path):
    build.dataset(team)
    backups.write(tmp_path / "good.zip")
    good = (tmp_path / "good.zip").read_bytes()
    Dataset.objects.all().delete()
    with pytest.raises(Refusal, match="has no users, datasets or models"):
        call_command("backup", tmp_path / "good.zip")
    assert (tmp_path / "good.zip").read_bytes() == good
