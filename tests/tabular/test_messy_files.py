"""Files as spreadsheets, R, pandas and people leave them."""

import polars as pl
import pytest

from classifier.errors import Refusal
from classifier.tabular import Choices, inspect, read
from classifier.tabular.readers import xlsx_limits
from tests.tabular.files import LIMITS, load, parquet_of, workbook
from tests.tabular.tickets import SAVERS

MOODS = [["text", "label"], ["good stuff here", "pos"], ["bad stuff here", "neg"], ["more of it", "pos"]]
LONG = "text,amount,label\n" + "".join(f"message {i} is here,2,{'ab'[i % 2]}\n" for i in range(2200))


def late_warnings(content, folder):
    path = folder / "file.csv"
    path.write_text(content)
    return list(read(path, inspect(path, path.name, Choices(), LIMITS), LIMITS))[-1].warnings


def test_a_guessed_code_page_is_shown_with_what_it_makes_of_the_accents():
    content = "text,label\nLe café est très bon,pos\nDéçu du thé,neg\n".encode("cp1252")
    assert "guessed to be cp1252, which gives “café”, “très”, “Déçu”" in load(content).layout.warnings[0]
    assert load(content, encoding="cp1252").layout.warnings == []
    assert load(content.decode("cp1252")).layout.warnings == []


def test_a_stray_byte_in_a_small_utf8_file_is_warned_of_and_then_named():
    content = "text,label\nLe café est très bon,pos\n".encode() + b"it\x92s fine,pos\n"
    assert "choose the encoding, such as utf-8" in load(content).notes
    assert [row.line for row in load(content, encoding="utf-8").bad] == [3]


def test_a_stray_byte_further_into_a_utf8_file_is_one_bad_row():
    loaded = load(b"text,label\n" + "Le café est très bon,pos\n".encode() * 1000 + b"it\x92s fine,pos\n")
    assert loaded.table[-1] == ["Le café est très bon", "pos"]
    assert [row.line for row in loaded.bad] == [1002]


def test_a_row_may_stop_after_its_label(tmp_path):
    content = "text,label,note\ngood stuff,pos,checked\nbad stuff,neg\nmore of it,pos\nhalf a line\n"
    loaded = load(content)
    assert loaded.table[:2] == [["good stuff", "checked", "pos"], ["bad stuff", None, "neg"]]
    assert [row.line for row in loaded.bad] == [5]
    assert late_warnings(content, tmp_path) == [
        "Rows with fewer than 3 cells (2, the first at line 3) were read as ending in blanks."
    ]


def test_half_a_broken_line_is_never_a_label():
    loaded = load("label,text\npos,good stuff\nneg,bad stuff\nand the rest of it\npos,more of it\n")
    assert [row.line for row in loaded.bad] == [4]


def test_totals_under_a_long_table_are_passed_over_only_if_they_add_up(tmp_path):
    assert len(load(LONG + "Total,4400,\n\n").rows) == 2200
    assert late_warnings(LONG + "Total,4400,\n", tmp_path) == [
        "Line 2202 was passed over as a row of totals."
    ]
    assert load(LONG + "Total,4400,\n", lenient=True).problems == {2202: "it is a row of totals"}
    assert load(LONG + "Total,7,\n").table[-1] == ["Total", "7", None]


@pytest.mark.parametrize("header", ["text,label", '"text","label"'])
def test_the_second_header_of_joined_files_is_no_example(header):
    one = f"\ufeff{header}\ngood stuff,pos\nbad stuff,neg\nmore of it,pos\n"
    assert [str(row) for row in load(one + one).bad] == ["line 5: it repeats the header"]


def test_the_row_names_that_r_writes_get_a_column():
    loaded = load('"len"\t"supp"\n"1"\t4.2\t"VC"\n"2"\t11.5\t"VC"\n"3"\t7.3\t"OJ"\n')
    assert loaded.kinds == {"column 1": "ignore", "len": "number"}
    assert loaded.table[0] == ["1", "4.2", "VC"]


def test_a_surveys_questions_are_its_header():
    loaded = load(
        "Timestamp,What do you think of it?,Would you recommend us?\n"
        "3/1/2024 10:22:01,I love it a lot,Yes\n3/1/2024 11:22:01,Broke in a week,No\n"
    )
    assert (loaded.layout.label, len(loaded.rows)) == ("Would you recommend us?", 2)


def test_a_header_that_could_be_an_example_is_warned_of():
    content = "sunny,hot,no\nrain,mild,yes\novercast,cool,yes\n"
    assert "Line 1 was taken as the header" in load(content).layout.warnings[0]
    assert load(content, header=True).layout.warnings == []


def test_a_nan_in_a_json_array_is_named():
    with pytest.raises(Refusal, match="JSON has no NaN"):
        load('[{"stars": 5, "label": "a"}, {"stars": NaN, "label": "b"}]')


def test_a_number_shown_with_leading_zeros_is_a_code_and_other_formats_change_nothing():
    def dress(book):
        for row in book["Data"].iter_rows(min_row=2, min_col=2):
            for cell, code in zip(row, ["00000", "0%", "000"], strict=True):
                cell.number_format = code

    rows = [[None, "zip", "share", "label"], [None, 2134, 0.07, 7], [None, 90210, 0.5, 12]]
    loaded = load(workbook({"Other": [[1]], "Data": rows}, dress))
    assert loaded.table == [["02134", "0.07", "007"], ["90210", "0.5", "012"]]
    assert loaded.kinds == {"zip": "category", "share": "number"}


def test_a_far_cell_refuses_only_its_own_sheet():
    content = workbook({"Odd": [["a"]], "Data": MOODS}, lambda book: book["Odd"].cell(1_000_000, 100, "x"))
    assert load(content).table == MOODS[1:]
    with pytest.raises(Refusal, match="“Odd” reaches out to cell CV1000000"):
        load(content, sheet="Odd")


def test_a_far_cell_with_only_a_format_is_harmless():
    def dress(book):
        book["Data"].cell(1_000_000, 100).number_format = "0%"

    assert load(workbook({"Data": MOODS}, dress)).table == MOODS[1:]


def test_a_remark_beside_the_table_is_kept_but_is_no_feature():
    loaded = load(workbook({"Data": MOODS}, lambda book: book["Data"].cell(3, 3, "check this one")))
    assert loaded.kinds == {"text": "text", "column 3": "ignore"}
    assert loaded.table[1] == ["bad stuff here", "check this one", "neg"]


def test_error_cells_are_warned_of():
    assert "#NAME? (1)" in load(workbook({"Data": [*MOODS, ["#NAME?", "neg"]]})).layout.warnings[0]


def test_a_workbook_is_measured_once_for_all_corrections_but_again_when_it_changes(tmp_path, monkeypatch):
    survey, surveys = xlsx_limits.Survey, []
    monkeypatch.setattr(xlsx_limits, "Survey", lambda *given: surveys.append(1) or survey(*given))
    path = tmp_path / "moods.xlsx"
    path.write_bytes(workbook({"Data": MOODS}))
    assert inspect(path, path.name, Choices(), LIMITS).label == "label"
    assert inspect(path, path.name, Choices(label="text"), LIMITS).label == "text"
    assert len(surveys) == 1
    path.write_bytes(workbook({"Data": MOODS[:3]}))
    assert len(inspect(path, path.name, Choices(), LIMITS).preview) == 2


def sales(count):
    return [[["Lyon", "Bern"][n % 2], 2, "ab"[n % 2]] for n in range(count)]


@pytest.mark.parametrize("count", [6, 2_200, 2_208])
@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_totals_are_passed_over_in_formats_that_name_their_own_columns(format, count):
    rows = [*sales(count), ["Total", 2 * count, None]]
    frame = pl.DataFrame(rows, schema=["city", "mass", "label"], orient="row")
    loaded = load(parquet_of(frame) if format == "parquet" else frame.write_ndjson())
    assert (len(loaded.rows), loaded.bad) == (count, [])


@pytest.mark.parametrize("count", [6, 2_209])
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_totals_with_notes_below_them_are_neither_examples_nor_classified(format, count):
    foot = [["Total", 2 * count], [], ["Source: the till"], ["Ask Ann"]]
    content = SAVERS[format]([["city", "mass", "label"], *sales(count), *foot])
    loaded = load(content)
    assert (len(loaded.rows), loaded.bad) == (count, [])
    assert list(load(content, lenient=True).problems.values()) == [
        "it is a row of totals",
        *["it is a note below the totals"] * 2,
    ]


def test_totals_with_no_blank_cell_are_passed_over_if_each_adds_up():
    content = "city,mass,price\nLyon,1,5\nBern,2,5\nTotal,3,{}\n"
    assert [len(load(content.format(price), unlabelled=True).rows) for price in (10, 4)] == [2, 3]
