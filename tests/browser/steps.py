"""What a person does in the browser, for tests to string together."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.sites import PASSWORD


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def go(page, place, section=None):
    """Open one of the tabs, and then one of its sections."""
    page.locator("nav.tabs").first.get_by_role("link", name=place, exact=True).click()
    if section:
        page.get_by_role("navigation", name="Sections").get_by_role("link", name=section, exact=True).click()


def sign_in(page, site, name="admin"):
    """The first to sign in uses the one-time link."""
    if site.setup_link:
        page.goto(site.setup_link)
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        press(page, "Create administrator")
        site.setup_link = None
    else:
        page.goto(f"{site.address}/sign-in/")
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Sign in")
    expect(page.get_by_role("heading", name="Datasets")).to_be_visible()


def upload(page, path):
    """From the team's page to the preview."""
    page.get_by_label("File", exact=True).set_input_files(path)
    press(page, "Upload")


def import_and_train(page, path):
    """From the team's page to the new model's."""
    upload(page, path)
    press(page, "Import")
    press(page, "Train")
    page.wait_for_url("**/models/*/")


def check_page(page):
    """No serious accessibility finding in light or dark, and nothing wider than a phone."""
    size = page.viewport_size
    for scheme, width in [("dark", 375), ("light", size["width"])]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": size["height"]})
        page.evaluate(
            "document.getAnimations().forEach(each => each instanceof CSSTransition && each.finish())"
        )
        # Preloading copies the stylesheets into inline ones, which the page's policy forbids.
        found = (
            Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        )
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not serious, (
            page.url,
            scheme,
            [(each["id"], each["nodes"][0]["html"][:200]) for each in serious],
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width, (page.url, width)
