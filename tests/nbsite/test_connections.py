"""The real server, with two web processes, under clients that are many, slow or greedy."""

import contextlib
import http.client
import json
import os
import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from classifier.services.serving import classifying
from tests.support.servers import wait_for
from tests.support.sites import Site, web_processes
from tests.support.visitors import Visitor

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]

FORM_RATE = 20
FORM_TYPE = {"Content-Type": "application/x-www-form-urlencoded"}
SET_UP = """
from classifier.services.inbox import public_forms
from classifier.services.operations import installation
from classifier.services.people import teams
from tests.support import build
from tests.support.sites import PASSWORD
installation.migrate()
team = teams.create("ours", owner=User.objects.create_user("ada", password=PASSWORD))
for name in ("limited", "busy"):
    model = build.model(build.dataset(team, name=name))
    print(public_forms.publish(model, title="Write to us").get_absolute_url())
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    settings = {"CLEARBAYES_FORM_RATE": str(FORM_RATE), "CLEARBAYES_MAX_FILE_MB": "2"}
    folder = tmp_path_factory.mktemp("server")
    with Site(folder, on_servers=False, CLEARBAYES_TRUSTED_PROXY="127.0.0.1", **settings) as site:
        site.limited_form, site.busy_form = site.python(SET_UP).split()
        site.serve("--workers", 0, "--processes", 2, "--threads", 2)
        site.port = urlsplit(site.address).port
        yield site


def ask(site, method, path, body=None, **headers):
    """On a connection of its own. Gives the status and the text."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=120)) as connection:
        connection.request(method, path, body, FORM_TYPE | headers)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


def begin(site, text=""):
    client = socket.create_connection(("127.0.0.1", site.port), timeout=120)
    client.sendall(text.encode())
    return client


def start_of_post(path, length):
    kind = FORM_TYPE["Content-Type"]
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\n\r\n"
    )


def test_a_thousand_idle_connections_and_some_slow_ones_hold_no_thread(site):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    beginnings = [""] * 1000 + ["GET /learn/ HTTP/1.1\r\nHo", start_of_post("/sign-in/", 100) + "a="] * 10
    with contextlib.ExitStack() as held:
        *_, slow = [held.enter_context(begin(site, text)) for text in beginnings]
        assert ask(site, "GET", "/playground/")[0] == 200
        slow.sendall(b"b" * 98)
        assert slow.recv(12) == b"HTTP/1.1 403"


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("/sign-in/", "256 KB"),
        ("/playground/", "256 KB"),
        ("/admin/login/", "256 KB"),
        ("/teams/ours/import/", "2 MB for a file"),
        ("/teams/ours/upload-model/", "200 MB for a model"),
        ("/datasets/1/settings/", "16 MB for one form"),
        ("/api/v1/models/busy/classify", "16 MB"),
        (None, "256 KB"),
    ],
)
def test_an_oversized_body_is_refused_by_its_length_before_it_is_sent(site, path, limit):
    with begin(site, start_of_post(path or site.busy_form, 10**9)) as client:
        answer = http.client.HTTPResponse(client)
        answer.begin()
        assert answer.status == 413
        assert f"limit of {limit}" in answer.read().decode()


def test_a_client_that_sends_everything_first_still_hears_the_refusal(site):
    page = Visitor(site.address).sign_in("ada").post("/teams/ours/import/", files={"file": b"a" * 20_000_000})
    assert page.status_code == 413
    assert "larger than the limit of 2 MB for a file" in page.text


def test_a_body_of_unstated_length_is_taken_up_to_the_limit(site):
    assert ask(site, "POST", site.busy_form, iter([b"text=good", b"+movie"]))[0] == 302
    assert ask(site, "POST", site.busy_form, iter([b"text=", b"a" * 300_000]))[0] == 413


def test_a_post_that_is_cut_short_is_not_stored(site):
    with begin(site, start_of_post(site.busy_form, 100) + "text=unfinished") as client:
        client.shutdown(socket.SHUT_WR)
        assert b" 302 " not in client.recv(100)
    assert site.python("print(Submission.objects.filter(fields__icontains='unfinished').count())") == "0\n"


def test_the_limit_on_a_form_holds_across_processes(site):
    def post(number):
        headers = {"X-Forwarded-For": "192.0.2.9"}
        return ask(site, "POST", site.limited_form, f"text=good+{number}", **headers)[0]

    # A minute may turn meanwhile, which allows the rate once more.
    for _ in range(2):
        with ThreadPoolExecutor(4) as pool:
            statuses = list(pool.map(post, range(3 * FORM_RATE)))
        if statuses.count(302) <= FORM_RATE:
            break
    assert statuses.count(302) <= FORM_RATE
    assert set(statuses) <= {302, 429}


def test_busy_processes_answer_alike_and_all_notice_a_revoked_token(site):
    token = site.run("create_token", "--role", "viewer").stdout.strip()

    def classify(_):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        return ask(site, "POST", "/api/v1/models/busy/classify", '{"text": "very good movie"}', **headers)

    with ThreadPoolExecutor(8) as pool:
        [(status, _)] = set(pool.map(classify, range(4 * classifying.FEWEST_LOOK_UPS)))
        assert status == 200
        site.python("Token.objects.all().delete()")
        assert {status for status, _ in pool.map(classify, range(20))} == {401}


def test_an_answer_of_the_api_states_its_length(site):
    answer = Visitor(site.address).get("/api/v1/models")
    assert int(answer.headers["Content-Length"]) == len(answer.content)


def test_health_is_told_under_any_name_and_nothing_else_is(site):
    assert ask(site, "GET", "/healthz", Host="10.1.2.3:8000")[0] == 200
    assert ask(site, "GET", "/learn/", Host="10.1.2.3:8000")[0] == 400


def test_a_web_process_that_dies_is_replaced(site):
    first, second = web_processes(site.server.pid)
    os.kill(first, signal.SIGKILL)
    wait_for(lambda: len(set(web_processes(site.server.pid)) - {first, second}) == 1, "a new process")
    assert ask(site, "GET", "/healthz")[0] == 200


def test_a_second_serve_does_not_share_the_port(site):
    assert "is already in use" in site.run("serve", "--port", site.port, check=False).stderr


def test_health_is_bad_while_no_file_can_grow(site):
    limits = {pid: resource.prlimit(pid, resource.RLIMIT_FSIZE) for pid in web_processes(site.server.pid)}
    for pid, (_, most) in limits.items():
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (100_000, most))
    status, text = ask(site, "GET", "/healthz")
    for pid, limit in limits.items():
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limit)
    assert (status, json.loads(text)["status"]) == (503, "the disk is full")
    assert ask(site, "GET", "/healthz")[0] == 200


def test_sigterm_lets_accepted_requests_finish(site):
    """It stops the site, so it comes last."""
    processes = web_processes(site.server.pid)
    start = start_of_post(site.busy_form, 14).replace("\r\n\r\n", "\r\nExpect: 100-continue\r\n\r\n")
    clients = [begin(site, start) for _ in range(10)]
    assert {client.recv(100) for client in clients} == {b"HTTP/1.1 100 Continue\r\n\r\n"}
    site.server.terminate()
    wait_for(lambda: is_refusing(site), "the port to close")
    for number, client in enumerate(clients):
        with client:
            client.sendall(f"text=goodbye+{number}".encode())
            assert client.recv(12) == b"HTTP/1.1 302"
    assert site.server.wait(120) == 0
    assert site.server.log.read_text().endswith("Stopped.\n")
    assert "Traceback" not in site.server.log.read_text()
    assert site.python("print(Submission.objects.filter(fields__icontains='goodbye').count())") == "10\n"
    for pid in processes:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def is_refusing(site):
    try:
        begin(site).close()
    except (ConnectionRefusedError, ConnectionResetError):
        return True
    return False
