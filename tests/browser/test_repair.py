from playwright.sync_api import expect

from tests.browser import steps
from tests.support import build, tickets


def test_a_lead_sets_the_dial_mends_labels_retrains_compares_and_rolls_back(shared_site, page, tmp_path):
    (tmp_path / "tickets.csv").write_bytes(build.as_csv(tickets.rows()))
    steps.sign_in(page, shared_site)
    shared_site.run("import_dataset", tmp_path / "tickets.csv", "--name", "tickets")
    shared_site.run("train", "tickets", "--preset", "textbook")
    pk = shared_site.python("print(Classifier.objects.get(name='tickets').pk)").strip()
    page.goto(f"{shared_site.address}/models/{pk}/evaluation/")

    page.get_by_label("How often it must be right").fill("99.5")
    expect(page.get_by_text("99.5% right is out of reach")).to_be_visible()
    page.get_by_label("How often it must be right").fill("94")
    steps.press(page, "Set the dial to 94%")
    expect(page.get_by_text("are now marked unsure")).to_be_visible()
    steps.check_page(page)

    steps.follow(page, "Test on a file")
    page.get_by_label("Test file").set_input_files(tmp_path / "tickets.csv")
    steps.press(page, "Evaluate")
    steps.follow(page, "See the results")
    expect(page.get_by_role("heading", name="of the rows of tickets.csv")).to_be_visible()

    steps.go(page, "Model", "How good it is")
    page.get_by_role("link", name="delivery taken for billing").click()
    expect(page.get_by_text("invoice refund charge payment")).to_be_visible()

    steps.go(page, "Model", "Suspects")
    page.wait_for_url("**/suspects/")
    steps.check_page(page)
    page.keyboard.press("k")
    expect(page.get_by_text("Example 91 stays delivery")).to_be_visible()
    expect(page.locator(".htmx-settling")).to_have_count(0)
    page.keyboard.press("c")
    expect(page.get_by_text("Example 92 is now login")).to_be_visible()
    expect(page.get_by_text("1 example has changed since")).to_be_visible()
    expect(page.locator(".htmx-settling")).to_have_count(0)
    page.keyboard.press("u")
    expect(page.get_by_role("region", name="Example 92")).to_be_visible()

    steps.follow(page, "1 in billing")
    page.get_by_label("Another label for example 92").select_option("login")
    steps.press(page, "Relabel")
    expect(page.get_by_text("Changed since", exact=True)).to_be_visible()
    steps.check_page(page)
    steps.go(page, "Model", "Versions")
    steps.press(page, "Retrain")
    page.wait_for_url("**/models/*/")

    steps.go(page, "Model", "Versions")
    page.wait_for_url("**/versions/")
    steps.press(page, "Compare")
    expect(page.get_by_role("heading", name="From version 1 to version 2")).to_be_visible()
    steps.press(page, "Roll back to version 1")
    expect(page.get_by_role("link", name="Version 1 is live, pinned")).to_be_visible()
