import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.sites import Site

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE = 90_000

expect.set_options(timeout=PATIENCE)


# Per module, because Django refuses queries in a thread where Playwright is running.
@pytest.fixture(scope="module")
def browser(request):
    """Playwright turns the back/forward cache off. A module that sets BACK_FORWARD_CACHE has it on."""
    dropped = ["--disable-back-forward-cache"] if getattr(request.module, "BACK_FORWARD_CACHE", False) else []
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("needs Chromium: chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS, ignore_default_args=dropped)


@pytest.fixture
def new_page(browser):
    """Each page is a person with cookies of their own. A script error or a CSP breach fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="module")
def shared_site(browser, tmp_path_factory):
    """One serving installation for all of a module's tests."""
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site.serve()
