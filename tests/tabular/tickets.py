"""Six labelled tickets, and the ways in which a table of them is saved."""

import csv
import io

from tests.tabular.files import workbook

TEXTS = [
    "My invoice shows the wrong total",
    "The app closes when I save a draft",
    "Please refund the second charge",
    "Search gives a blank page today",
    "Why was my card charged twice",
    "The export button does nothing",
]
LABELS = ["billing", "bug"] * 3
ROWS = [list(pair) for pair in zip(TEXTS, LABELS, strict=True)]


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


SAVERS = {
    "csv": delimited,
    "semicolons": lambda rows: delimited(rows, ";"),
    "tsv": lambda rows: delimited(rows, "\t"),
    "xlsx": lambda rows: workbook({"Sheet": rows}),
    "reversed": lambda rows: delimited(row[::-1] for row in rows),
}


def examples(loaded):
    """Each row's text and label."""
    assert loaded.bad == []
    (place,) = [index for index, column in enumerate(loaded.layout.columns) if column.is_text]
    return [[row.cells[place], row.label] for row in loaded.rows]
