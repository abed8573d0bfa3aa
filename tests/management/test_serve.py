import json
import os
import socket
import subprocess
import sys
from urllib.request import urlopen

import pytest

from tests.support import build, servers
from tests.support.sites import ROOT, Site


def health(site):
    with urlopen(f"{site.address}/healthz") as response:
        return json.load(response)


@pytest.mark.slow
def test_serve_starts_a_worker_and_ctrl_c_stops_both(site):
    site.serve()
    assert f"Data folder: {site.folder / 'data'}" in site.server.log.read_text()
    servers.wait_for(lambda: health(site)["worker_alive"] and health(site)["quick_workers"], "the workers")
    names = site.python("print(*Worker.objects.all())").split()
    assert len(names) == 2
    assert site.interrupt() == 0
    for name in names:
        with pytest.raises(ProcessLookupError):
            os.kill(int(name.rpartition(":")[2]), 0)


@pytest.mark.slow
def test_a_taken_port_gets_a_plain_message(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = site.run("serve", "--port", port, check=False)
    assert (done.returncode, done.stderr) == (
        1,
        f"Port {port} is already in use. Choose another with --port.\n",
    )


def test_too_old_a_python_gets_a_plain_message(tmp_path):
    (tmp_path / "scripts").mkdir()
    for name in ("run", "install"):
        (tmp_path / "scripts" / name).symlink_to(ROOT / "scripts" / name)
    old = tmp_path / "python"
    pretend = "import sys; sys.version_info = (3, 9, 2)"
    old.write_text(
        f'#!/bin/sh\n[ "$1" = -c ] && exec {sys.executable} -c "{pretend}; $2"\necho Python 3.9.2\n'
    )
    old.chmod(0o755)
    done = subprocess.run(
        [tmp_path / "scripts" / "run"], env={**os.environ, "PYTHON": str(old)}, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "needs Python 3.11 or newer, and found Python 3.9.2" in done.stderr


@pytest.mark.slow
def test_a_worker_trains_through_redis_and_postgresql(tmp_path):
    (tmp_path / "movies.csv").write_bytes(build.as_csv(build.MOVIES))
    with Site(tmp_path, on_servers=True) as site:
        site.run("import_dataset", "movies.csv", "--name", "movies")
        site.python(
            "from classifier.services.classifiers import training\n"
            "training.start(Dataset.objects.get(), user=None)"
        )
        assert "no model" in site.run("classify", "movies", "good", check=False).stderr
        site.start("worker")
        servers.wait_for(
            lambda: site.python("print(Version.objects.ready().count())") == "1\n", "the version"
        )
        answer = site.json("classify", "movies", "a very good movie")
    assert {each["exact_score"] for each in answer["calculation"]} == {"1/4802", "1/9604"}
    assert not list((tmp_path / "data").glob("*.sqlite3"))
