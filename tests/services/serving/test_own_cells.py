"""What a user gave us comes back as given, cell for cell and row for row, with our columns added."""

import csv
import io
import json
import shutil
import subprocess
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from classifier import tabular
from classifier.services.files import exports
from classifier.tabular import own_cells
from classifier.tabular.formula_escaping import unescape
from classifier.tabular.source import Native, Several, Truth
from tests.services.serving.test_file_predictions import ADDED, KINDS, ORDERS, rows_of, start
from tests.support import build
from tests.tabular.files import json_lines, unzipped, workbook, zipped

SHOWN_AS = [
    ("00412", "General"),
    ("1.10", "General"),
    (date(2024, 3, 1), "dd/mm/yyyy"),
    (datetime(2024, 3, 1, 9, 30), "d mmm yy h:mm"),
    (time(9, 30), "h:mm AM/PM"),
    (timedelta(hours=30), "[h]:mm:ss"),
    (True, "General"),
    (0.07, "0%"),
    (1234.5, '"£"#,##0.00'),
    (21341234, "00000-0000"),
    ("#N/A", "General"),
    ("a\r\nb & <c>", "@"),
]


def output_of(job):
    with build.finished(job).output.open() as file:
        return file.read()


def awkward_workbook():
    """A title, twelve plain numbers, a blank row, and then a cell of every type."""

    def dress(book):
        sheet = book["May"]
        for row, (value, code) in enumerate(SHOWN_AS, 17):
            sheet.cell(row, 1, value).number_format = code
            sheet.cell(row, 2, "pathetic")
        sheet["D5"].number_format = sheet["K5"].number_format = "0.0"
        sheet.auto_filter.ref = "A3:B28"

    rows = [["Reviews of May"], [], ["id", "text"], *([number, "good"] for number in range(12))]
    return workbook({"May": rows, "Notes": [["Ask Ann"]]}, dress)


def cells_of(sheet, width):
    return [[(cell.value, cell.data_type, cell.number_format) for cell in row[:width]] for row in sheet]


def test_a_workbook_comes_back_whole_with_each_answer_beside_its_row(movie_model):
    content = awkward_workbook()
    before = openpyxl.load_workbook(io.BytesIO(content))
    after = openpyxl.load_workbook(io.BytesIO(output_of(start(movie_model, content, "may.xlsx", "xlsx"))))
    sheet = after["May"]
    assert cells_of(sheet, 2) == cells_of(before["May"], 2)
    assert [cell.value for cell in sheet[3][2:7]] == ADDED
    assert [cell.value for cell in sheet["C"][3:]] == ["Positive"] * 12 + [None] + ["Negative"] * 12
    assert sheet["D5"].value == pytest.approx(2 / 3)
    assert (sheet.auto_filter.ref, after["Notes"]["A1"].value) == ("A3:G28", "Ask Ann")


def workbook_with_a_table():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        columns = [{"header": "text"}, {"header": "length"}]
        sheet.add_table("B2:C4", {"columns": columns, "data": [["good"], ["pathetic"]]})
        sheet.write_formula("C3", "=LEN(B3)", value=4)
    return file.getvalue()


def test_a_workbooks_formulas_stay_and_its_table_takes_in_the_new_columns(movie_model):
    output = output_of(start(movie_model, workbook_with_a_table(), "a.xlsx", "xlsx"))
    sheet = openpyxl.load_workbook(io.BytesIO(output)).active
    (table,) = sheet.tables.values()
    assert [cell.value for cell in sheet[3][1:4]] == ["good", "=LEN(B3)", "Positive"]
    assert (table.ref, table.autoFilter.ref, table.column_names) == (
        "B2:H4",
        "B2:H4",
        ["text", "length", *ADDED],
    )


def test_a_workbook_with_macros_comes_back_as_one_without(movie_model):
    parts = unzipped(workbook({"S": [["text"], ["good"]]}))
    plain = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    types = parts["[Content_Types].xml"]
    macros = types.replace(plain, b"application/vnd.ms-excel.sheet.macroEnabled.main+xml")
    content = zipped(parts | {"[Content_Types].xml": macros, "xl/vbaProject.bin": b"\0"})
    output = unzipped(output_of(start(movie_model, content, "a.xlsm", "xlsx")))
    assert (output["[Content_Types].xml"], output.keys()) == (types, parts.keys())


def test_a_sheet_with_no_header_gains_no_row(movie_model):
    job = start(movie_model, workbook({"S": [["a great movie"], ["a pathetic film"]]}), "a.xlsx", "xlsx")
    assert [row[:2] for row in rows_of(job)] == [
        ("a great movie", "Positive"),
        ("a pathetic film", "Negative"),
    ]
    assert "predicted_label, probability" in job.result["warnings"][-1]


@pytest.mark.slow
def test_libreoffice_shows_every_cell_as_it_showed_it_before(movie_model, tmp_path):
    program = shutil.which("soffice") or pytest.skip("needs LibreOffice: soffice is not installed")
    amounts = ["1.10", "00412", "123456789012", "-0.50", "12E3", "7", "8", "9", "10", "11", "12", "13"]
    typed = [["text", "n", "code"], *(["=1+1 good", amount, "007"] for amount in amounts)]
    files = {"sheet": awkward_workbook(), "table": workbook_with_a_table()}
    for name, content in [*files.items(), ("typed", typed)]:
        files[f"{name}-after"] = output_of(start(movie_model, content, name, "xlsx"))
    for name, content in files.items():
        (tmp_path / f"{name}.xlsx").write_bytes(content)
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true"
    options = [
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        as_shown,
    ]
    subprocess.run(
        [program, *options, *tmp_path.glob("*.xlsx")], cwd=tmp_path, check=True, capture_output=True
    )

    def shown(name):
        with (tmp_path / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    assert [row[:2] for row in shown("sheet-after")] == [row[:2] for row in shown("sheet")]
    assert {"30:00:00", "7%", "£1,234.50", "02134-1234", "#N/A"} <= {row[0] for row in shown("sheet-after")}
    assert [row[2] for row in shown("sheet-after")[14:17]] == ["Positive", "", "Negative"]
    assert [row[:3] for row in shown("table-after")] == shown("table")
    assert [row[:3] for row in shown("typed-after")] == typed


# A cell is text, a number or a truth, or None for a blank. Only delimited text cannot tell them apart.
texts = st.text("ab1 ,;'\"=+-@<&%é😀\n", min_size=1, max_size=6).filter(str.strip) | st.sampled_from(
    ["007", "1.10", "10%", "N/A", "1e5", "TRUE", "2024-03-01", "1,5", "-0", "12345678901234567890"]
)
cells = st.none() | texts | st.booleans() | st.integers(-(10**9), 10**9) | st.sampled_from([0.1, -2.5, 1e-07])
rows = st.tuples(st.sampled_from(["good", "pathetic", None]), cells, cells) | st.just((None, None, None))
tables = st.lists(rows, max_size=8).map(lambda rows: [("good", 1, "a"), *rows, ("pathetic", 2, "b")])
NAMES = ("text", "id", "note")


def spelled(cell, format):
    if isinstance(cell, bool) and format != "csv":
        return str(cell).upper() if format == "xlsx" else str(cell).lower()
    return None if cell is None else str(cell)


def save(format, table):
    if format == "jsonl":
        return json_lines(*(dict(zip(NAMES, row, strict=True)) for row in table)).encode()
    if format == "csv":
        return build.as_csv([NAMES, *table])

    def keep_text_as_text(book):
        for cell in (cell for row in book.active for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"

    return workbook({"S": [NAMES, *table]}, keep_text_as_text)


def opened(format, content):
    """The rows below the header, by another reader than ours."""
    if format == "jsonl":
        return [list(json.loads(line).values()) for line in content.splitlines()]
    if format == "xlsx":
        return list(map(list, openpyxl.load_workbook(io.BytesIO(content)).active.values))[1:]
    table = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    return [[cell or None for cell in row] for row in table][1:]


@pytest.mark.slow
@pytest.mark.parametrize("output", tabular.CONTENT_TYPES)
@pytest.mark.parametrize("given_as", tabular.CONTENT_TYPES)
@settings(max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
@given(table=tables)
@example(
    table=[
        *[("good", n, n) for n in range(30)],
        (None,) * 3,
        ("good", "00412", "1e5"),
        ("pathetic", "=1", True),
    ]
)
def test_a_classified_file_comes_back_cell_for_cell_and_row_for_row(movie_model, given_as, output, table):
    back = opened(output, output_of(start(movie_model, save(given_as, table), "rows", output)))
    labels = {"good": "Positive", "pathetic": "Negative", None: None}
    assert [row[3] for row in back] == [labels[row[0]] for row in table]
    for before, after in zip(table, back, strict=True):
        for was, cell in zip(before, after, strict=False):
            if "csv" in (given_as, output):
                # The apostrophe that guards a formula is the one change, and reading CSV takes it off.
                assert unescape(spelled(cell, "csv") or "") in accepted(was, given_as)
            else:
                assert (cell, type(cell)) == (was, type(was))


def accepted(cell, format):
    text = spelled(cell, format) or ""
    shown_by_its_format = {"1.10": "1.1"}.get(text, text)  # which LibreOffice checks
    return {text, unescape(text), shown_by_its_format}


def test_a_cell_keeps_its_type_on_the_way_through_a_shard():
    row = ["1", Native("1"), Truth("true"), Several('["a", "b"]'), None]
    back = own_cells.from_json(json.loads(json.dumps(own_cells.to_json(row))))
    assert [(cell, type(cell)) for cell in back] == [(cell, type(cell)) for cell in row]


def test_an_appended_column_is_kept_as_written(team, movies):
    written = ["10%", "25%", "N/A", "1,234.50", *map(str, range(30)), "A-1234"]
    rows = [("text", "share", "label"), *(("a film", cell, "Positive") for cell in written)]
    file = io.BytesIO()
    exports.write(build.dataset(team, rows), "jsonl", file)
    assert [row[1] for row in opened("jsonl", file.getvalue())[4:]] == written


def test_an_unknown_value_is_a_problem_and_a_row_with_nothing_to_read_has_no_label(team):
    orders = build.model(build.dataset(team, ORDERS, "orders", kinds=KINDS))
    job = start(orders, b"id,note,channel,amount\n1,refund, fax,2\n2,,,\n\n4,,fax,2\n5,refund,mail ,2\n")
    assert [(row[4], row[6], row[8]) for row in rows_of(job)[1:]] == [
        ("refund", "ok", "unknown value: channel “fax”"),
        ("", "no_evidence", "blank: note, channel, amount"),
        ("", "", ""),
        ("refund", "ok", "blank: note; unknown value: channel “fax”"),
        ("refund", "ok", ""),
    ]
    assert (job.result["rows"], job.result["flagged"]) == (4, 3)


@pytest.mark.parametrize("hidden", ["B:XFD", "C:D"])
def test_the_added_columns_are_seen_though_a_workbook_hides_its_unused_ones(movie_model, hidden):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["text", "good", "pathetic"])
        sheet.write_column("B1", ["id", 1, 2])
        sheet.set_column("A:A", 50)
        sheet.set_column(hidden, None, None, {"hidden": True})
    sheet = openpyxl.load_workbook(
        io.BytesIO(output_of(start(movie_model, file.getvalue(), "a", "xlsx")))
    ).active
    spans = sheet.column_dimensions.values()
    assert [cell.value for cell in sheet[1][2:7]] == ADDED
    assert [(span.min, span.max) for span in spans if span.hidden] == {
        "B:XFD": [(2, 2), (8, 16_384)],
        "C:D": [],
    }[hidden]
    assert sheet.column_dimensions["A"].width > 50
