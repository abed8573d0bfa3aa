"""Rows to CSV, XLSX or JSON Lines, a row at a time."""

import csv
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from types import SimpleNamespace
from typing import BinaryIO

import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.tabular.formula_escaping import escape
from classifier.tabular.names import listed, quote
from classifier.tabular.numbers import reading

CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl; charset=utf-8",
}
SHEET_ROWS = 1_048_576
SHEET_CELL = 32_767


def write(file: BinaryIO, format: str, columns: Sequence[Column], rows: Iterable[Cells]) -> None:
    """A cell of a number column that is no number is written as text."""
    writers = {"csv": _write_csv, "xlsx": _write_xlsx, "jsonl": _write_jsonl}
    if format not in writers:
        raise Refusal(f"There is no format {quote(format)}. The formats are {listed(list(writers))}.")
    writers[format](file, columns, rows)


def _chunks(rows: Iterable[Cells]) -> Iterator[list[Cells]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, 200)), [])


def _number(cell: str) -> str | None:
    """Only a spelling that needs no decimal mark counts, as the cell may be a file's own."""
    return None if cell.strip("0123456789+-.eE") else reading(cell, ".") if "," not in cell else None


def _write_csv(file: BinaryIO, columns: Sequence[Column], rows: Iterable[Cells]) -> None:
    file.write("\ufeff".encode())  # without it, Excel does not read UTF-8
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append))
    for chunk in _chunks(chain([[column.name for column in columns]], rows)):
        writer.writerows(
            [[escape(cell) if cell and not cell[0].isalnum() else cell for cell in row] for row in chunk]
        )
        file.write("".join(lines).encode(errors="replace"))
        lines.clear()


def _write_jsonl(file: BinaryIO, columns: Sequence[Column], rows: Iterable[Cells]) -> None:
    string = json.JSONEncoder(ensure_ascii=False).encode
    fields = [(string(column.name) + ": ", column.is_number) for column in columns]

    def line(row: Cells) -> str:
        pairs = [
            name + ("null" if cell is None else (number and _number(cell)) or string(cell))
            for (name, number), cell in zip(fields, row, strict=True)
        ]
        return "{" + ", ".join(pairs) + "}\n"

    for chunk in _chunks(rows):
        text = "".join(map(line, chunk))
        for breaker in "\x85\u2028\u2029":  # some readers end a line at these
            text = text.replace(breaker, f"\\u{ord(breaker):04x}")
        file.write(text.encode(errors="replace"))


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def _write_xlsx(file: BinaryIO, columns: Sequence[Column], rows: Iterable[Cells]) -> None:
    numeric = {index for index, column in enumerate(columns) if column.is_number}
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = book.add_worksheet()
        try:
            sheet.freeze_panes(1, 0)
            for index, column in enumerate(columns):
                sheet.set_column(index, index, 60 if column.is_text else 16)
            _write_row(sheet, 0, [column.name for column in columns], set())
            for number, row in enumerate(rows, 1):
                _write_row(sheet, number, row, numeric)
        except BaseException:
            sheet.row_data_fh.close()
            raise
        book.close()


def _write_row(sheet: Worksheet, number: int, row: Cells, numeric: set[int]) -> None:
    if number >= SHEET_ROWS:
        raise Refusal(f"An XLSX sheet holds at most {SHEET_ROWS - 1:,} rows. Choose CSV instead.")
    for index, cell in enumerate(row):
        if not cell:
            continue
        if index in numeric and (value := _number(cell)) and _fits_a_float(value):
            sheet.write_number(number, index, _AllDigits(value))
        elif len(cell) > SHEET_CELL // 2 and len(cell.encode("utf-16-le", "replace")) > 2 * SHEET_CELL:
            raise Refusal(
                f"Row {number:,} has a cell longer than the {SHEET_CELL:,} characters that XLSX allows. "
                "Choose CSV instead."
            )
        elif cell.startswith("<r>") and cell.endswith("</r>"):
            # XlsxWriter would copy this into the file as its own markup.
            sheet.write_rich_string(number, index, "<", "r", cell[2:])
        else:
            sheet.write_string(number, index, cell)


def _fits_a_float(number: str) -> bool:
    return Decimal(repr(float(number))) == Decimal(number)
