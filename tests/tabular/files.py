"""Making small files, and importing them as the services do."""

import io
import json
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import openpyxl

from classifier.tabular import BadRow, Choices, Layout, Limits, Row, inspect, read

FIXTURES = Path(__file__).parent.parent / "fixtures"
LIMITS = Limits()


@dataclass
class Loaded:
    layout: Layout
    rows: list[Row]
    bad: list[BadRow]
    problems: dict[int, str]
    late_warnings: list[str]

    @property
    def table(self):
        return [[*row.cells, row.label] for row in self.rows]

    @property
    def answers(self):
        """Each question's name, with every row's answer."""
        names = [question.name for question in self.layout.questions]
        return {name: [row.answers[at] for row in self.rows] for at, name in enumerate(names)}

    @property
    def features(self):
        return [column.name for column in self.layout.columns if column.is_feature]

    @property
    def kinds(self):
        return {column.name: column.kind for column in self.layout.columns}

    @property
    def notes(self):
        return " ".join(self.layout.notes)


def load_path(path, limits=LIMITS, lenient=False, **choices):
    layout = inspect(path, path.name, Choices(**{"many_questions": True, **choices}), limits)
    batches = list(read(path, layout, limits, lenient))
    return Loaded(
        layout,
        [row for batch in batches for row in batch.rows],
        [row for batch in batches for row in batch.bad],
        {line: reason for batch in batches for line, reason in batch.problems.items()},
        list(batches[-1].warnings),
    )


def load(content, name="upload", **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_path(path, **options)


def json_lines(*items):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def parquet_of(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(sheets, adjust=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if adjust:
        adjust(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
