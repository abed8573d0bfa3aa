import random

import openpyxl
from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.test_analyst import download

PLACES = ["ward", "clinic", "pharmacy", "reception", "canteen"]
THINGS = ["parking", "waiting", "noise", "prices", "staff", "signs", "seating", "hygiene"]
THEMES = [f"{place.title()} {thing}" for place in PLACES for thing in THINGS]
MOODS = {"Positive": "pleased with", "Negative": "upset about"}
CODED, IN_ALL = 500, 600


def write_survey(path):
    """A column of 1 or blank for each of 40 themes. The last rows are not coded."""
    chance = random.Random(1)
    book = openpyxl.Workbook()
    book.active.append(["id", "comment", "Sentiment", *THEMES])
    for number in range(1, IN_ALL + 1):
        mood, themes = chance.choice(list(MOODS)), chance.sample(THEMES, chance.choice([1, 1, 2]))
        comment = f"I was {MOODS[mood]} the {' and the '.join(themes).lower()} on visit {number}"
        codes = [mood, *(1 if theme in themes else None for theme in THEMES)]
        book.active.append([number, comment, *(codes if number <= CODED else [])])
    book.save(path)


def test_a_survey_that_is_coded_in_part_comes_back_as_one_filled_in_workbook(shared_site, page, tmp_path):
    write_survey(tmp_path / "survey.xlsx")
    steps.sign_in(page, shared_site)
    steps.upload(page, tmp_path / "survey.xlsx")
    steps.press(page, "Import")
    steps.press(page, "Train every question")
    steps.follow(page, "Fill in the blanks")
    steps.check_page(page)
    steps.press(page, "Fill in the answers")
    expect(page.get_by_text("Answered 2 questions for 100 rows")).to_be_visible()
    steps.check_page(page)

    header, *rows = download(page)
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    for question in ("Sentiment", "Themes"):
        assert columns[f"{question} (answered by)"] == ("person",) * CODED + ("model",) * (IN_ALL - CODED)
    for theme in THEMES:
        listed = [int(theme in cell.split("; ")) for cell in columns["Themes (filled in)"]]
        assert list(columns[f"Themes: {theme}"]) == listed
