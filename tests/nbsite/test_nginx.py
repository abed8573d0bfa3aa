"""A browser, a real nginx with the manual's configuration, and the site behind it."""

import random
import re
import shutil
import ssl
import subprocess

import pytest
import trustme
from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.conftest import browser, new_page  # noqa: F401  (fixtures)
from tests.support import servers
from tests.support.sites import PASSWORD, ROOT, Site
from tests.support.visitors import Visitor

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]

[MANUAL] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text(), re.DOTALL)
FOLDERS = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
SET_UP = f"""
from classifier.services.operations import installation
from classifier.services.people import teams
installation.migrate()
teams.create("ours", owner=User.objects.create_user("ada", password={PASSWORD!r}))
"""


def configure(folder, port, site_port):
    """The manual's server block, with only its ports and its certificate's folder changed."""
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
    block = MANUAL.replace(":8000", f":{site_port}").replace("listen 443", f"listen 127.0.0.1:{port}")
    block = block.replace("/etc/ssl/bayes", str(folder))
    around = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{around} http {{ access_log off; {FOLDERS} {block} }}")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    program = shutil.which("nginx", path="/usr/sbin") or shutil.which("nginx") or pytest.skip("needs nginx")
    folder = tmp_path_factory.mktemp("nginx")
    port = servers.free_port()
    site_port = servers.free_port()
    configure(folder, port, site_port)
    settings = {
        "CLEARBAYES_PUBLIC_URL": f"https://127.0.0.1:{port}",
        "CLEARBAYES_TRUSTED_PROXY": "127.0.0.1",
        "CLEARBAYES_MAX_FILE_MB": "2",
    }
    with Site(folder, on_servers=False, **settings) as site:
        site.processes.append(subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]))
        site.python(SET_UP)
        site.serve("--workers", 0, port=site_port)
        servers.wait_for(
            lambda: visitor_of(site).get("/healthz").ok, "nginx", ignoring=(OSError, ssl.SSLError)
        )
        yield site


def visitor_of(site):
    visitor = Visitor(site.address)
    visitor.session.verify = str(site.folder / "ca.pem")
    return visitor


@pytest.fixture
def page(new_page):  # noqa: F811
    return new_page(ignore_https_errors=True)


def russian(draw, length):
    return "".join(draw.choices("абвгдежзиклмнопрстуфхцчшэюя    ", k=length)).strip()


def test_a_long_table_and_a_long_question_reach_the_address_and_survive_a_reload(site, page):
    draw = random.Random(0)
    rows = [f"{russian(draw, 100)}\t{'да' if number % 2 else 'нет'}" for number in range(70)]
    page.goto(f"{site.address}/playground/")
    page.get_by_text("Paste your own table").click()
    page.get_by_label("Rows from a spreadsheet").fill("\n".join(["text\tlabel", *rows]))
    steps.press(page, "Use these rows")
    expect(page).to_have_url(re.compile(r"\?table=[\w-]{5000,}"))
    question = russian(draw, 700)
    page.locator("[name=text]").fill(question)
    expect(page).to_have_url(re.compile(r"&text=[^&]{3000,}"))
    page.reload()
    expect(page.locator("[name=text]")).to_have_value(question)
    expect(page.locator("[name=cell]")).to_have_count(2 * len(rows))


def test_signing_in_again_leads_back_to_the_page(site):
    ada = visitor_of(site).sign_in("ada")
    del ada.session.cookies["sessionid"]
    ada.session.headers["Referer"] = f"{site.address}/teams/ours/import/"
    asked = ada.post("/teams/ours/import/", {"rows": "a,b"})
    assert "/sign-in/" in asked.url
    back = ada.post(asked.url.removeprefix(site.address), {"username": "ada", "password": PASSWORD})
    assert back.url == f"{site.address}/teams/ours/import/"


def test_an_upload_is_taken_up_to_our_limit_and_refused_in_our_words_past_it(site):
    ada = visitor_of(site).sign_in("ada")
    assert ada.upload("/teams/ours/import/", b"text,label\n" + b"good,yes\n" * 200_000)
    refused = ada.post("/teams/ours/import/", files={"file": b"a" * 20_000_000})
    assert refused.status_code == 413
    assert "larger than the limit of 2 MB for a file" in refused.text


def test_health_and_a_chain_of_proxies_get_through(site):
    monitor = visitor_of(site)
    monitor.session.headers["X-Forwarded-Proto"] = "https, http"
    assert monitor.get("/learn/").ok
    assert monitor.get("/healthz").json()["status"] == "ok"
