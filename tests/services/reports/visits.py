"""Comments on visits to two sites. Complaints are rare in January, and common in February."""

from classifier.services.reports import counting, subjects
from classifier.services.reports.choices import Choices
from tests.support import build

HEADER = ("text", "site", "when", "mood")
KINDS = {"text": "text", "site": "ignore", "when": "date"}
WORDS = {"Good": "lovely kind staff", "Bad": "awful long wait"}
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
NORTH = "=North <b>"
MONTHS = [("2026-01-15", NORTH, 27, 3), ("2026-02-15", "South", 6, 24), ("", "", 1, 1)]


def rows(labelled):
    """62 rows: 34 good and 28 bad, of which two have no date and no site."""
    return [
        (WORDS[mood], site, day, mood if labelled else "")
        for day, site, good, bad in MONTHS
        for mood in ["Good"] * good + ["Bad"] * bad
    ]


def labelled(team):
    return build.dataset(team, [HEADER, *rows(True)], name="visits", label="mood", kinds=KINDS)


def model_with_a_pile(team):
    """It has learnt twelve examples from 2025, and the 62 rows wait unlabelled."""
    taught = [
        (f"{words} {day}", "South", "2025-12-01", mood) for mood, words in WORDS.items() for day in DAYS
    ]
    every = [HEADER, *taught, *rows(False)]
    return build.model(build.dataset(team, every, name="visits", label="mood", kinds=KINDS))


def report_of(dataset, by=(), **choices):
    return counting.count(subjects.find(Choices(dataset=dataset.pk, **choices)).split_by_names(by))


def shares_in(report):
    return {(row["group"], row["label"]): row for row in report.as_json()["shares"]}
