import re

import pytest

from tests.support.sites import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def links(page):
    """(file, heading) for each link that stays in the project."""
    for address in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        file, _, heading = address.partition("#")
        yield (page.parent / file).resolve() if file else page, heading


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    dead = [
        (file.name, heading)
        for file, heading in links(page)
        if not file.exists() or (heading and heading not in headings(file))
    ]
    assert dead == []


def test_the_readme_links_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(PAGES[0])}
