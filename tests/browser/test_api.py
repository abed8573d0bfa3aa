import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser import steps
from tests.support import build

NAME = """Zoë's "$HOME" `id` 100% {a} [b]?#\\ <i>"""
COLUMNS = ["""it's "$text" \\ `x`""", "<b>größe</b> {0}", "قناة"]
ROWS = [
    (*COLUMNS, "label"),
    ("refund my money", "1.5", "it's mail", "refund"),
    ("money back please", "2.5", "it's mail", "refund"),
    ("my parcel is late", "7.5", "web", "delivery"),
    ("where is the parcel", "9.5", "web", "delivery"),
]


@pytest.fixture(scope="module")
def site(shared_site):
    (shared_site.folder / "rows.csv").write_bytes(build.as_csv(ROWS))
    kinds = [
        f"--kind={name}={kind}" for name, kind in zip(COLUMNS, ["text", "number", "category"], strict=True)
    ]
    shared_site.run("import_dataset", "rows.csv", "--name", NAME, "--label", "label", *kinds)
    shared_site.run("train", NAME, "--preset", "textbook")
    return shared_site


def open_model(page, site, *place):
    steps.sign_in(page, site)
    steps.follow(page, NAME)
    steps.go(page, *place)


def test_a_new_token_makes_the_pasted_calls_work(page, site):
    open_model(page, site, "Model", "API")
    curl, python, batch = page.locator("pre code[id^=call-]").all_text_contents()
    steps.press(page, "Make a token that can only classify")
    export = page.locator("#export").text_content()
    steps.check_page(page)

    def paste(*lines):
        environment = {"PATH": os.environ["PATH"], "PYTHON": sys.executable}
        script = "\n".join([export, *lines])
        return subprocess.run(
            ["sh", "-c", script], env=environment, capture_output=True, text=True, check=True
        ).stdout

    answer = json.loads(paste(curl))
    assert (answer["model"], answer["label"], answer["ignored"]) == (NAME, "delivery", [])
    assert paste("\"$PYTHON\" <<'END'", python, "END").startswith("delivery ok {")
    assert json.loads(paste(batch))["answers"] == [answer, answer]
    page.get_by_label(f"Revoke Classify with {NAME}").click()
    steps.press(page, "Stop it for good")
    expect(page.get_by_text("no longer works")).to_be_visible()
    assert json.loads(paste(curl))["error"]["code"] == "unauthorised"


def test_a_file_is_matched_classified_and_downloaded(page, site):
    open_model(page, site, "Model", "A whole file")
    page.get_by_label("Or paste or type rows").fill("id,message,amount\n1,refund my money,2\n2,late parcel,8")
    steps.press(page, "Upload")
    expect(page.get_by_label(COLUMNS[0])).to_have_value("message")
    page.get_by_label(COLUMNS[1]).select_option("amount")
    expect(page.get_by_text(f"Nothing is chosen for “{COLUMNS[2]}”")).to_be_visible()
    steps.check_page(page)
    steps.press(page, "Classify the file")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    lines = download.value.path().read_text("utf-8-sig").splitlines()
    assert [line.split(",")[3] for line in lines] == ["predicted_label", "refund", "delivery"]


def test_a_downloaded_model_can_be_uploaded(page, site):
    open_model(page, site, "Model", "API")
    with page.expect_download() as download:
        steps.follow(page, "Download version 1")
    steps.follow(page, "Upload a model")
    page.get_by_label("File", exact=True).set_input_files(download.value.path())
    page.get_by_label("Model's name").fill("A copy")
    steps.press(page, "Upload")
    steps.follow(page, "Open the model")
    expect(page.get_by_role("heading", name="A copy")).to_be_visible()


def test_the_reference_makes_a_request_with_nothing_from_outside(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{site.address}/api/v1/docs")
    expect(page.get_by_text("List Models", exact=True)).to_be_visible()
    steps.check_page(page)
    steps.press(page, "Authorize")
    page.get_by_label("auth-bearer-value").fill(site.run("create_token", "--role", "viewer").stdout.strip())
    steps.press(page, "Apply credentials")
    steps.press(page, "Close")
    page.get_by_text("List Models", exact=True).click()
    steps.press(page, "Try it out")
    steps.press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"live_version": 1')
    steps.check_page(page)
    assert [url for url in asked if not url.startswith(site.address)] == []
