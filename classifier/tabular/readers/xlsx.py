"""A sheet of an XLSX workbook."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from typing import BinaryIO
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from classifier.errors import Refusal
from classifier.tabular.layout import Sought
from classifier.tabular.limits import Limits
from classifier.tabular.names import find, key, listed, quote
from classifier.tabular.readers import xlsx_limits
from classifier.tabular.source import Native, Records, Source, Truth

_HEADER_WITHIN = 25  # rows


@contextmanager
def _workbook(file: BinaryIO) -> Iterator[CalamineWorkbook]:
    file.seek(0)
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            yield book
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        damage = CalamineError | OSError | ValueError | OverflowError
        if isinstance(error, damage) or type(error).__name__ == "PanicException":
            raise Refusal(xlsx_limits.DAMAGED) from None
        raise


def probe(file: BinaryIO, archive: ZipFile, sheet: str | None, sought: Sought, limits: Limits) -> Source:
    survey = xlsx_limits.Survey(archive, limits)
    with _workbook(file) as book:
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible] or names
    if not names:
        raise Refusal("The workbook has no sheet of cells.")
    if sheet:
        chosen = names[find(sheet, names, "sheet")]
    else:
        likeliest_first = sorted(
            visible, key=lambda name: _promise(survey.extent(name), limits), reverse=True
        )
        tables = [name for name in likeliest_first if _can_be_table(survey.extent(name), limits)]
        chosen = _with_the_columns(file, tables, sought) or likeliest_first[0]
    extent = survey.extent(chosen)
    if not extent.fits(limits):
        raise extent.too_far(chosen, limits)
    return Source(
        "xlsx",
        unit="row",
        sheets=tuple(names),
        sheet=chosen,
        height=extent.height,
        width=max(extent.width, extent.reach),
        part=extent.part,
        zeros=tuple(survey.zeros(extent).items()),
        notes=tuple(_notes(chosen, names, extent)),
    )


def _notes(chosen: str, names: list[str], extent: xlsx_limits.Extent) -> Iterator[str]:
    if others := [name for name in names if name != chosen]:
        yield f"Only the sheet {quote(chosen)} is read, not {listed(others, 10)}."
    if extent.unsaved:
        yield (
            f"The sheet has formulas with no saved result ({extent.unsaved:,}), which are read as blanks. "
            "Open it in a spreadsheet program and save it again."
        )
    if extent.errors:
        yield f"The sheet has errors such as #N/A or #NAME? ({extent.errors:,}), which are read as blanks."


def _promise(extent: xlsx_limits.Extent, limits: Limits) -> tuple[bool, bool, bool, int]:
    """Ranks a table above a cover sheet or a page of notes."""
    rows = extent.height - extent.top
    return rows > 0, extent.width > extent.left, extent.fits(limits), min(rows, 50)


def _can_be_table(extent: xlsx_limits.Extent, limits: Limits) -> bool:
    return extent.height > extent.top and extent.fits(limits)


def _with_the_columns(file: BinaryIO, sheets: list[str], sought: Sought) -> str | None:
    """The first of the sheets whose header names the most of the sought columns, if any names one."""
    if len(sheets) < 2 or not any(sought):
        return None

    def matches(sheet: CalamineSheet) -> tuple[int, ...]:
        top = [{key(str(cell)[:300]) for cell in row} for row in sheet.to_python(nrows=_HEADER_WITHIN)]
        return max((tuple(len(row & names) for names in sought) for row in top), default=())

    with _workbook(file) as book:
        found = {name: matches(book.get_sheet_by_name(name, load_merged_cells=False)) for name in sheets}
    best = max(sheets, key=found.__getitem__)
    return best if any(found[best]) else None


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    with _workbook(file) as book:
        sheet = book.get_sheet_by_name(source.sheet or "", load_merged_cells=True)
        if sheet.start is None:
            return
        merged = _merged_down(sheet)
        left = sheet.start[1]
        zeros = [
            (column - left, digits) for column, digits in source.zeros if 0 <= column - left < sheet.width
        ]
        running: dict[int, tuple[int, str]] = {}  # column -> the last row and the value of a merged cell
        for number, values in enumerate(sheet.iter_rows(), 1):
            cells = [value if type(value) is str else _written(value) for value in values]
            if any(cells):
                for column, digits in zeros:
                    if type(cells[column]) is Native and cells[column].isdecimal():
                        cells[column] = cells[column].zfill(digits)
                for column, last in merged.get(number, ()):
                    running[column] = last, cells[column]
                for column, (last, value) in running.items():
                    cells[column] = cells[column] or (value if number <= last else "")
                yield number, cells


def _merged_down(sheet: CalamineSheet) -> dict[int, list[tuple[int, int]]]:
    """A cell merged down a column shows its value in each row. By first row: the column and the last row."""
    left = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, first), (bottom, _) in sheet.merged_cell_ranges:
        if bottom > top and 0 <= first - left < sheet.width:
            merged.setdefault(top + 1, []).append((first - left, bottom + 1))
    return merged


def _written(value: object) -> str:
    if isinstance(value, bool):
        return Truth("TRUE" if value else "FALSE")
    if isinstance(value, float | int):
        return Native(repr(value).removesuffix(".0"))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        hours, minutes = divmod(minutes, 60)
        sign = "-" if value < timedelta() else ""
        return f"{sign}{hours}:{minutes:02}:{seconds:02}"
    return str(value)
