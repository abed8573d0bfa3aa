"""A manager gets the evaluation on one sheet, however many labels and warnings it has."""

import re
from datetime import date, timedelta
from random import Random

from playwright.sync_api import expect

from tests.browser import steps
from tests.support import build


def orders():
    """Fourteen uneven labels, a column that leaks until the newest days, and a date."""
    random = Random(0)
    rows = [("day", "desk", "region", "value", "label")]
    for row in range(600):
        team = min(random.randrange(14), random.randrange(14))
        desk = team if row < 520 else random.randrange(14)
        region = ["north", "south", "east", ""][(team + random.randrange(2)) % 4]
        day = date(2025, 1, 1) + timedelta(row)
        rows.append((day, f"desk {desk}", region, round(random.gauss(50 + team, 9), 2), f"Team {team}"))
    return rows


def test_an_evaluation_prints_as_one_page_and_leads_to_its_columns(shared_site, page, tmp_path):
    (tmp_path / "orders.csv").write_bytes(build.as_csv(orders()))
    steps.sign_in(page, shared_site)
    steps.import_and_train(page, tmp_path / "orders.csv")
    page.goto(f"{page.url}evaluation/")
    expect(page.get_by_text("The data changes with time")).to_be_visible()

    for paper in ("A4", "Letter"):
        sheets = page.pdf(format=paper, margin=dict.fromkeys(("top", "right", "bottom", "left"), "1cm"))
        assert len(re.findall(rb"/Type\s*/Page\b", sheets)) == 1

    steps.follow(page, "See which columns matter")
    steps.follow(page, "value")
    expect(page.get_by_role("button", name="Retrain without it")).to_be_visible()
    steps.check_page(page)
