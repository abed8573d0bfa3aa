import re
from datetime import date, datetime

import pytest

from classifier.errors import Refusal
from tests.tabular.files import load, unzipped, workbook, zipped

REVIEWS = [["text", "label"], ["quick and kind", "good"], ["slow and rude", "bad"]]


def test_the_sheet_with_a_table_is_taken_and_the_others_are_named():
    loaded = load(workbook({"Empty": [], "Cover": [["Reviews"], ["Ask Support"]], "Data": REVIEWS}))
    assert (loaded.layout.sheet, loaded.layout.sheets) == ("Data", ("Empty", "Cover", "Data"))
    assert loaded.table == REVIEWS[1:]
    assert "“Cover”" in loaded.notes


def test_a_sheet_can_be_chosen():
    content = workbook({"A": REVIEWS, "B": [REVIEWS[0], ["so so", "fair"]]})
    assert load(content, sheet="b").table == [["so so", "fair"]]
    with pytest.raises(Refusal, match=r"no sheet “C”\. The sheets are “A”, “B”"):
        load(content, sheet="C")


def test_a_hidden_sheet_is_not_the_first_choice():
    def hide(book):
        book["Old"].sheet_state = "hidden"
        book.active = 1

    assert load(workbook({"Old": REVIEWS * 3, "New": REVIEWS}, hide)).layout.sheet == "New"


def test_a_table_away_from_the_corner_keeps_its_row_numbers():
    loaded = load(workbook({"S": [[], [], *([None, None, *row] for row in REVIEWS)]}))
    assert loaded.table == REVIEWS[1:]
    assert [row.line for row in loaded.rows] == [4, 5]


def test_cells_read_as_the_sheet_shows_them():
    rows = [
        ["size", "paid", "day", "code", "label"],
        [1.234, True, date(2024, 3, 1), "007", 1],
        [2, False, datetime(2024, 3, 2, 9, 30), "008", 1.5],
    ]
    loaded = load(workbook({"S": rows}), decimal=",")
    assert loaded.kinds == {"size": "number", "paid": "category", "day": "date", "code": "category"}
    assert loaded.table == [
        ["1.234", "TRUE", "2024-03-01", "007", "1"],
        ["2", "FALSE", "2024-03-02 09:30:00", "008", "1.5"],
    ]


def test_a_label_merged_down_a_column_belongs_to_each_row():
    rows = [*REVIEWS, ["cold soup", None], ["not yet read", None]]
    loaded = load(workbook({"S": rows}, lambda book: book["S"].merge_cells("B3:B4")))
    assert [row.label for row in loaded.rows] == ["good", "bad", "bad", None]


def test_a_label_merged_both_down_and_across_belongs_to_each_row():
    rows = [*REVIEWS, ["cold soup", None], ["not yet read", None]]
    loaded = load(workbook({"S": rows}, lambda book: book["S"].merge_cells("B3:C4")))
    assert loaded.table == [*REVIEWS[1:], ["cold soup", "bad"], ["not yet read", None]]


def test_formatting_far_from_the_table_does_no_harm():
    def paint(book):
        book["S"]["XFD1048576"].number_format = "0.00"

    assert load(workbook({"S": REVIEWS}, paint)).table == REVIEWS[1:]


def test_a_bad_cell_is_named_by_its_row():
    loaded = load(workbook({"S": [["n", "label"], [1, "a"], ["few", "b"]]}), kinds={"n": "number"})
    assert list(map(str, loaded.bad)) == ["row 3: in column “n”, “few” is not a number"]


def test_an_empty_workbook_has_no_examples():
    with pytest.raises(Refusal, match="no examples"):
        load(workbook({"S": []}))


def test_a_damaged_workbook_is_refused():
    content = workbook({"S": REVIEWS})
    without_sheets = {name: part for name, part in unzipped(content).items() if "workbook" not in name}
    for damaged in (content[: len(content) // 2], zipped(without_sheets)):
        with pytest.raises(Refusal, match="damaged"):
            load(damaged)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old Office file"),
        (zipped({"content.xml": "<a/>"}), "OpenDocument"),
        (b"%PDF-1.7\n", "PDF"),
    ],
    ids=["xls", "ods", "pdf"],
)
def test_another_kind_of_file_is_named(content, cause):
    with pytest.raises(Refusal, match=cause):
        load(content)


def test_a_formula_gives_its_saved_result_and_one_without_is_pointed_out():
    content = workbook({"S": [["n", "label"], ["=1+1", "a"], [3, "b"]]})
    assert "no saved result (1)" in load(content).notes
    parts = {name: re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", part) for name, part in unzipped(content).items()}
    saved = load(zipped(parts))
    assert (saved.table, saved.notes) == ([["2", "a"], ["3", "b"]], "")
