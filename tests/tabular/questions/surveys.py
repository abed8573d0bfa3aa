"""A small coded survey: comments, each with its themes and a sentiment."""

from tests.tabular.tickets import TEXTS

THEMES = ["Price", "Staff", "Delivery", "Quality", "Website", "Returns"]
CODED = [("Price", "Staff"), ("Delivery",), (), ("Staff", "Quality", "Returns"), ("Website",), ("Price",)]
SENTIMENTS = ["negative", "positive", "neutral"] * 2


def ticked(on=1, off="", names=THEMES, after=("Sentiment", SENTIMENTS)):
    """The survey with a column for each theme, as rows under a header."""
    name, last = after
    marks = [[on if theme in themes else off for theme in THEMES] for themes in CODED]
    rows = [[text, *row, cell] for text, row, cell in zip(TEXTS, marks, last, strict=True)]
    return [["Comment", *names, name], *rows]


def listed(separator=";"):
    """The survey with its themes in one cell."""
    rows = zip(TEXTS, map(separator.join, CODED), SENTIMENTS, strict=True)
    return [["Comment", "Themes", "Sentiment"], *map(list, rows)]
