"""PostgreSQL as operators have it: behind a pooler, or made with the wrong encoding."""

import os
import shutil
import subprocess

import psycopg
import pytest

from tests.support import build, servers
from tests.support.sites import Site
from tests.support.visitors import Visitor

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]

CONFIGURATION = """
[databases]
* = host=127.0.0.1 port={postgres} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
; So that nothing can pass by happening to get the same session twice.
server_reset_query_always = 1
"""


class Pooler(servers.Server):
    def start(self, postgres):
        program = shutil.which("pgbouncer", path="/usr/sbin") or shutil.which("pgbouncer")
        program = program or pytest.skip("needs PgBouncer")
        (self.folder / "pgbouncer.ini").write_text(
            CONFIGURATION.format(postgres=postgres.port, port=self.port)
        )
        user = "nobody" if os.geteuid() == 0 else None  # it will not run as root
        self.folder.chmod(0o755)
        self.process = subprocess.Popen(
            [program, "pgbouncer.ini"], cwd=self.folder, user=user, **servers.QUIET
        )
        url = postgres.new_database().replace(f":{postgres.port}/", f":{self.port}/")
        servers.wait_for(lambda: psycopg.connect(url), "PgBouncer", ignoring=psycopg.OperationalError).close()
        return url


@pytest.fixture
def pooled_url():
    pooler = Pooler()
    try:
        yield pooler.start(servers.shared_postgres())
    finally:
        pooler.close()


def test_everything_works_behind_pgbouncer_in_transaction_mode(tmp_path, pooled_url):
    (tmp_path / "movies.csv").write_bytes(build.as_csv(build.MOVIES))
    with Site(tmp_path, on_servers=False, DATABASE_URL=pooled_url) as site:
        importing = site.start("import_dataset", "movies.csv", "--name", "movies")
        token = site.run("create_token", "--role", "editor").stdout.strip()
        assert importing.wait(600) == 0
        caller = Visitor(site.serve().address, token)
        assert len(caller.api("GET", "/datasets/movies/examples").json()["examples"]) == 4
        job = caller.train("movies", "movies")
        servers.wait_for(lambda: caller.job(job)["state"] == "done", "the training", 600)
        assert caller.api("POST", "/models/movies/classify", {"text": "good"}).json()["label"] == "Positive"
        assert "Backed up" in site.run("backup", "all.zip").stdout
    with psycopg.connect(pooled_url) as database:
        ours = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        assert not database.execute(
            f"SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND {ours}"
        ).fetchall()


def test_a_database_that_is_not_utf8_is_refused_at_the_start(tmp_path):
    postgres = servers.shared_postgres()
    postgres.execute("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    site = Site(tmp_path, on_servers=False, DATABASE_URL=postgres.url("latin"))
    assert "DATABASE_URL has the encoding LATIN1" in site.run("serve", "--port", 0, check=False).stderr
