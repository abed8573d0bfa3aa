"""The compose file's commands, run without containers, behind a proxy that ends TLS."""

import contextlib
import http.client
import re
import secrets
import shutil
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from tests.support import build, servers
from tests.support.servers import wait_for
from tests.support.sites import PASSWORD, ROOT, Site
from tests.support.visitors import Visitor

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]

SERVICES = yaml.safe_load((ROOT / "deploy" / "compose.yaml").read_text())["services"]
CLIENT = "192.0.2.7"  # what the proxy says that the visitor's address is
FAILED_FROM = "from axes.models import AccessAttempt; print(AccessAttempt.objects.get().ip_address)"


class Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hops = ", ".join([*self.headers.get_all("X-Forwarded-For", []), CLIENT])
        headers = {**self.headers, "X-Forwarded-For": hops, "X-Forwarded-Proto": "https"}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.site_port)) as site:
            site.request(self.command, self.path, body, headers)
            answer = site.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())

    do_GET = do_POST = forward


@pytest.fixture
def proxy(tmp_path):
    openssl = shutil.which("openssl") or pytest.skip("needs openssl")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext"
    subprocess.run(
        [openssl, *request.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, **servers.QUIET
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.address, server.site_port = f"https://127.0.0.1:{server.server_port}", servers.free_port()
        server.certificate = str(tmp_path / "cert.pem")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def visitor_of(proxy):
    visitor = Visitor(proxy.address)
    visitor.session.verify = proxy.certificate
    return visitor


def fail_to_sign_in(proxy):
    visitor = visitor_of(proxy)
    visitor.session.headers["X-Forwarded-For"] = "198.51.100.1"
    visitor.get("/sign-in/")
    assert visitor.post("/sign-in/", {"username": "ada", "password": "wrong"}).status_code == 200


def compose_environment(proxy):
    given = {"CLEARBAYES_SECRET_KEY": secrets.token_urlsafe(50), "CLEARBAYES_PUBLIC_URL": proxy.address}
    return {
        name: re.sub(r"\$\{(\w+):\?.*?}", lambda found: given[found[1]], value)
        for name, value in SERVICES["web"]["environment"].items()
        if name not in ("DATABASE_URL", "REDIS_URL")
    }


def test_the_compose_files_commands_start_at_once_and_serve_behind_a_proxy(tmp_path, proxy):
    def here(command):
        return [
            part.replace("0.0.0.0", "127.0.0.1").replace("8000", str(proxy.site_port)) for part in command
        ]

    with Site(tmp_path, on_servers=True, **compose_environment(proxy)) as site:
        web, *others = (
            site.start(*here(SERVICES[name]["command"])) for name in ("web", "worker", "quick", "sweep")
        )
        assert "no issues (0 silenced)" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
        link = wait_for(lambda: re.search(r"https\S+(/setup/\S+)", web.log.read_text()), "serve", 600)[1]
        subprocess.run(
            [sys.executable, *here(SERVICES["web"]["healthcheck"]["test"][2:])], check=True, env={}
        )
        founder = visitor_of(proxy)
        founder.get(link)
        team = founder.post(link, {"username": "ada", "password1": PASSWORD, "password2": PASSWORD})
        assert "max-age" in team.headers["Strict-Transport-Security"]

        ada = visitor_of(proxy).sign_in("ada")
        assert all(cookie.secure for cookie in ada.session.cookies)
        job = ada.import_file(team.url.split("/")[-2], "films", build.as_csv(build.MOVIES))
        wait_for(lambda: "Imported 4 examples" in ada.get(f"/jobs/{job}/").text, "the import", 300)
        wait_for(lambda: ada.get("/healthz").json()["quick_workers"], "the quick worker")
        fail_to_sign_in(proxy)
        assert site.python(FAILED_FROM).strip() == CLIENT

        for process in (web, *others):
            process.terminate()
        assert [process.wait(120) for process in (web, *others)] == [0, 0, 0, 0]


def test_a_proxy_that_is_not_trusted_can_serve_and_its_visitors_do_not_pause_each_other(tmp_path, proxy):
    with Site(tmp_path, on_servers=False, CLEARBAYES_PUBLIC_URL=proxy.address) as site:
        site.serve("--workers", 0, port=proxy.site_port)
        fail_to_sign_in(proxy)
        assert site.python(FAILED_FROM).strip() == CLIENT
        assert "Set CLEARBAYES_TRUSTED_PROXY" in site.server.log.read_text()


def test_the_dockerfile_copies_all_that_the_wheel_is_built_from():
    lines = (ROOT / "deploy" / "Dockerfile").read_text().splitlines()
    copied = {name for line in lines if line.startswith("COPY") for name in line.split()[1:-1]}
    assert copied >= {
        "pyproject.toml",
        "requirements.txt",
        "requirements-meaning.txt",
        "README.md",
        "nbsite",
        "classifier",
        "templates",
        "static",
    }
    assert all((ROOT / name).exists() for name in copied)


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL"])
def test_a_server_named_in_the_env_file_replaces_the_compose_files_own(name):
    ours = [service for service in SERVICES.values() if "build" in service]
    assert ours
    assert all(service["environment"][name].startswith(f"${{{name}:-") for service in ours)
