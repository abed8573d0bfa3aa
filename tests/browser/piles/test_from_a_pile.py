import time

from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.conftest import PATIENCE
from tests.support import build, piles, tickets

DECISIONS = 6


def subject_of(text):
    return max(tickets.TOPICS, key=lambda label: sum(word in text for word in tickets.TOPICS[label]))


def test_a_file_with_no_labels_leads_through_topics_and_a_few_decisions_to_a_model(
    shared_site, page, tmp_path
):
    (tmp_path / "pile.csv").write_bytes(build.as_csv([("text",), *((text,) for text, _ in piles.ROWS)]))
    steps.sign_in(page, shared_site)
    steps.follow(page, "Find their topics")
    steps.upload(page, tmp_path / "pile.csv")
    steps.press(page, "Import")
    expect(page.get_by_role("heading", name="topics in 90 texts")).to_be_visible()
    steps.check_page(page)

    steps.press(page, "Make labels…")
    expect(page.get_by_role("heading", name="Make labels from topics")).to_be_visible()
    for proposal in page.locator(".topic-proposal").all():
        subject = subject_of(proposal.inner_text())
        proposal.get_by_label("for a topic of").fill(subject)
        for text in proposal.locator("label.check").all():
            text.get_by_role("checkbox").set_checked(subject_of(text.inner_text()) == subject)
    steps.check_page(page)
    steps.press(page, "Make the labels")
    expect(page.get_by_text("Gave 3 labels from topics")).to_be_visible()

    steps.follow(page, "Carry on labelling")
    for _ in range(DECISIONS):
        heading = page.locator("#queue h2").inner_text()
        subject = subject_of(page.locator("#queue .written").first.inner_text())
        page.locator(f".label-choices [data-name={subject}]").click()
        expect(page.locator("#queue h2")).not_to_have_text(heading)
    steps.check_page(page)

    deadline = time.monotonic() + PATIENCE / 1000
    while "The model is untested" not in page.locator(".so-far").inner_text():
        assert time.monotonic() < deadline, "No model trained by itself."
        page.wait_for_timeout(1000)
        page.reload()
    steps.go(page, "Examples")
    expect(
        page.locator(".predicted-totals").or_(page.get_by_role("link", name="Show them")).first
    ).to_be_visible()
    page.reload()
    rows = page.locator("tr:has(.predicted .chip)").all()
    right = [subject_of(row.inner_text()) in row.locator(".predicted").inner_text() for row in rows]
    assert sum(right) > 0.8 * len(right)
    steps.check_page(page)
    steps.go(page, "Overview")
    expect(page.get_by_text("The model is untested until")).to_be_visible()
