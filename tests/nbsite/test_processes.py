"""`serve` and its children, when one of them freezes or dies, or the disk is full."""

import errno
import os
import resource
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from classifier.services import failures
from classifier.services.background import heartbeats
from tests.support.servers import wait_for
from tests.support.sites import Site, web_processes
from tests.support.visitors import Visitor

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_a_frozen_web_process_is_replaced_and_every_child_ends_with_a_killed_serve(tmp_path):
    with Site(tmp_path, on_servers=False, CLEARBAYES_JOB_TIMEOUT="6") as site:
        site.serve("--host", "localhost")
        monitor = Visitor(site.address)
        [frozen] = web_processes(site.server.pid)
        os.kill(frozen, signal.SIGSTOP)
        wait_for(lambda: has_ended(frozen), "the frozen process to be killed")
        wait_for(lambda: monitor.get("/healthz").json()["worker_alive"], "a new process", ignoring=(OSError,))
        assert f"Web process {frozen} is frozen" in site.server.log.read_text()
        started = children(site.server.pid)
        assert len(started) >= 3
        site.server.kill()
        wait_for(lambda: all(map(has_ended, started)), "the children to end")


def test_a_start_with_no_space_names_the_disk(tmp_path):
    with Site(tmp_path, on_servers=False) as site:
        site.run("create_token", "--role", "viewer")
        done = subprocess.run(
            [*site.program, "serve", "--port", "0"],
            env=site.env | {"PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert done.returncode == 1
    assert done.stderr == f"The disk that holds {tmp_path / 'data'} is full. Free some space.\n"


def test_background_work_that_fails_on_a_full_disk_names_it(settings, monkeypatch, caplog):
    def no_space(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def beat():
        stop.set()
        no_space()

    stop = threading.Event()
    monkeypatch.setattr(failures.tempfile, "TemporaryFile", no_space)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(heartbeats.repeat, beat, stop=stop, at_once=True, seconds=0).result()
    assert caplog.messages == [f"The disk that holds {settings.DATA_DIR} is full. Free some space."]
