"""A teacher, with no account, in the playground."""

import re

from playwright.sync_api import expect

from tests.browser import steps

FRUIT = "colour\tgrams\tfruit\nred\t150\tapple\ngreen\t170\tapple\nyellow\t120\tbanana\ngreen\t110\tbanana\n"


def verdict(page):
    return page.locator("#verdict")


def working(page):
    return page.get_by_role("region", name="The working")


def test_a_teacher_gives_a_lesson_and_shares_it(shared_site, new_page):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(shared_site.address)
    expect(verdict(page)).to_have_text("Positive 66.7%")
    for line in ["(1+1)/(6+8) = 1/7", "(0+1)/(6+8) = 1/14", "= 1/4802", "= 1/9604", "= 2/3"]:
        expect(working(page)).to_contain_text(line)

    slider = page.get_by_label("Smoothing slider")
    slider.press("Home")
    expect(page.locator("#why")).to_contain_text("With α = 0, “good” rules out Negative")
    slider.press("End")
    expect(verdict(page)).to_have_text("Positive 50.0%")
    page.get_by_label("Smoothing α").fill("1")
    expect(verdict(page)).to_have_text("Positive 66.7%")
    expect(slider).to_have_value("6")

    page.get_by_label("Bernoulli").check()
    expect(verdict(page)).to_have_text("Positive 75.0%")
    page.get_by_text("Absent words", exact=True).click()
    page.get_by_label("Decimals").check()
    expect(page.get_by_role("row", name="no “great”")).to_contain_text("= 0.75")

    page.get_by_text("Paste your own table").click()
    page.get_by_label("Rows from a spreadsheet").fill(FRUIT)
    steps.press(page, "Use these rows")
    expect(verdict(page)).to_contain_text("apple")
    page.get_by_label("grams", exact=True).fill("115")
    expect(verdict(page)).to_contain_text("banana")
    shown = verdict(page).inner_text()
    steps.press(page, "Copy the link")
    pupil = new_page()
    pupil.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(verdict(pupil)).to_have_text(shown)
    expect(pupil.get_by_label("Row 4, label")).to_have_value("banana")

    steps.follow(page, "Heights")
    expect(page.get_by_role("img", name="bell curve")).to_have_count(3)
    steps.check_page(page)

    page.emulate_media(media="print")
    expect(working(page)).to_be_visible()
    expect(page.get_by_label("Row 1, label")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 5


def test_the_calculation_follows_each_edit_of_the_table(shared_site, page):
    page.goto(f"{shared_site.address}/playground/")
    steps.press(page, "Strike it out")
    steps.press(page, "Reset")
    expect(verdict(page)).to_have_text("Positive 66.7%")

    page.get_by_label("Row 3, column 1").fill("a good film")
    expect(verdict(page)).to_have_text("A tie")
    expect(page.get_by_label("Row 3, column 1")).to_be_focused()

    steps.press(page, "Add a row")
    expect(page.get_by_label("Row 5, column 1")).to_be_focused()
    page.keyboard.type("so so")
    page.keyboard.press("Tab")
    page.keyboard.type("Mixed\n")
    page.get_by_label("Text to classify").fill("so so")
    expect(verdict(page)).to_contain_text("Mixed")
    page.reload()
    expect(verdict(page)).to_contain_text("Mixed")

    page.get_by_label("Kind of column 1").select_option("number")
    expect(page.get_by_role("alert")).to_contain_text("is not a number")
    page.get_by_label("Kind of column 1").select_option("text")
    expect(verdict(page)).to_contain_text("Mixed")
    steps.press(page, "Remove row 5")
    expect(verdict(page)).to_have_text("No verdict")


def test_the_playground_works_without_javascript(shared_site, new_page):
    page = new_page(java_script_enabled=False)
    page.goto(f"{shared_site.address}/playground/")
    page.get_by_label("Row 1, column 1").fill("a good movie")
    steps.press(page, "Classify")
    expect(verdict(page)).to_have_text("Positive 75.0%")


def test_the_lesson_leads_to_its_limits(shared_site, page):
    page.goto(f"{shared_site.address}/learn/")
    steps.follow(page, "See spam lose to its prior")
    expect(verdict(page)).to_contain_text("wanted")
    page.get_by_label("Priors").select_option("uniform")
    expect(verdict(page)).to_contain_text("spam")
