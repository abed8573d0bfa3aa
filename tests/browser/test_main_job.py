"""From upload to a calculation, through a real worker."""

import re

from playwright.sync_api import expect

from tests import public_data
from tests.browser import steps
from tests.support import build, tickets


def test_the_movie_example_is_waiting_with_the_blackboards_numbers(shared_site, page):
    steps.sign_in(page, shared_site)
    steps.check_page(page)
    steps.follow(page, "Movie reviews")
    steps.go(page, "Model")
    page.get_by_label("Text to classify").fill("a very good movie")
    for fraction in ("1/7", "1/14", "1/4802", "1/9604", "2/3"):
        expect(page.locator("#calculation")).to_contain_text(fraction)


def test_banking77_goes_from_upload_to_a_calculation(shared_site, page):
    steps.sign_in(page, shared_site)
    steps.import_and_train(page, public_data.path("banking77/train.csv"))
    page.get_by_label("Text to classify").fill("I still have not received my new card")
    expect(page.locator("#calculation")).to_contain_text(re.compile(r"card_arrival\s+>?\d\d\.\d%"))
    steps.check_page(page)


def test_with_no_worker_the_page_says_so_and_carries_on_when_one_starts(site, page, tmp_path):
    (tmp_path / "tickets.csv").write_bytes(build.as_csv(tickets.rows()))
    steps.sign_in(page, site.serve("--workers", "0"))
    steps.upload(page, tmp_path / "tickets.csv")
    steps.press(page, "Import")
    expect(page.get_by_text("No worker is running")).to_be_visible()
    expect(page.locator("code")).to_contain_text(" worker")
    steps.check_page(page)
    steps.press(page, "Cancel")
    steps.press(page, "Retry")
    site.start("worker")
    steps.press(page, "Train")
    page.get_by_label("Text to classify").fill("where is my parcel\nwrong invoice")
    expect(page.locator("#calculation")).to_contain_text(re.compile("delivery.*billing", re.DOTALL))


def test_a_failed_request_and_an_expired_sign_in_are_explained(shared_site, page):
    steps.sign_in(page, shared_site)
    steps.follow(page, "Movie reviews")
    steps.go(page, "Model")
    page.context.set_offline(True)
    page.get_by_label("Text to classify").fill("great")
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    page.context.set_offline(False)
    page.context.clear_cookies()
    page.get_by_label("Text to classify").fill("great film")
    expect(page.get_by_text("Your sign-in has expired")).to_be_visible()
