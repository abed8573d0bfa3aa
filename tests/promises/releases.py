"""Stores a small installation of this release, for later ones to open: python -m tests.promises.releases

Run it as a release is made. The folders of earlier releases must never change.
"""

import json
import sqlite3
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.sites import ROOT, Site
from tests.support.visitors import Visitor

RELEASES = ROOT / "tests" / "fixtures" / "releases"
POPULATE = "from tests.promises.population import populate; populate()"
QUESTIONS = {
    "orders": [{"note": "très good", "size": "large", "price": 2.5}, {"note": "late"}],
    "tickets": [{"text": "please refund my invoice"}, {"text": "help today"}],
}
REVIEWS = [{"text": "a very good movie"}, {"text": "a pathetic zebra film"}]


def answers(site, token):
    """What the API says of every dataset and model."""
    caller = Visitor(site.address, token)

    def ask(method, path, body=None):
        answer = caller.api(method, path, body)
        assert answer.ok, answer.text
        return answer.json()

    said = {}
    for dataset in ask("GET", "/datasets")["datasets"]:
        said[f"examples of {dataset['name']}"] = ask("GET", f"/datasets/{dataset['name']}/examples?limit=10")
    for name in (model["name"] for model in ask("GET", "/models")["models"]):
        said[f"versions of {name}"] = ask("GET", f"/models/{name}/versions")
        said[f"answers of {name}"] = [
            ask("POST", f"/models/{name}/classify", {"fields": fields, "explain": True})
            for fields in QUESTIONS.get(name, REVIEWS)
        ]
    return said


def assert_still_says(now, then, place=""):
    """A later release may add to an answer."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_still_says(now[key], value, f"{place}/{key}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_still_says(*pair, f"{place}/{index}")
    else:
        assert now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then), place


def store(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, Site(scratch, on_servers=False) as site:
        token = site.python(POPULATE).strip()
        site.run("backup", folder / "backup.zip")
        with closing(sqlite3.connect(Path(scratch, "data", "clearbayes.sqlite3"))) as database:
            (folder / "database.sql").write_text("\n".join(database.iterdump()) + "\n", encoding="utf-8")
        expected = {"token": token, "answers": answers(site.serve("--workers", 0), token)}
    (folder / "answers.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    store(RELEASES / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"])
