import json
import struct
import subprocess
import sys
import tracemalloc
import zlib

import polars as pl
import pytest

from classifier.errors import Refusal
from classifier.tabular import Choices, Limits, inspect, read
from tests.tabular.files import FIXTURES, json_lines, load, parquet_of, unzipped, workbook, zipped

MB = 1024 * 1024
SHEET = "xl/worksheets/sheet1.xml"
STRINGS = "xl/sharedStrings.xml"
ROWS = [["text", "n", "label"], ["first one", "5", "a"], ["second one", "7", "b"], ["third " * 20, "2", "c"]]
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
FILES = {
    "csv": "\n".join(map(",".join, ROWS)),
    "xlsx": workbook({"S": ROWS}),
    "jsonl": json_lines(*OBJECTS),
    "json": json.dumps(OBJECTS),
    "arff": "@relation r\n@attribute text string\n@attribute n real\n@attribute label {a,b,c}\n@data\n"
    + "".join(f"'{text}',{n},{label}\n" for text, n, label in ROWS[1:]),
    "fasttext": "".join(f"__label__{label} {text}\n" for text, _, label in ROWS[1:]),
    "parquet": parquet_of(pl.DataFrame(OBJECTS)),
    "zip": zipped({f"{label}/1.txt": text for text, _, label in ROWS[1:]}),
}
CAPPED = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from classifier.errors import Refusal
from classifier.tabular import Choices, Limits, inspect, read
path, limits = Path(sys.argv[1]), Limits()
try:
    for batch in read(path, inspect(path, "upload", Choices(), limits), limits):
        pass
except Refusal as refusal:
    print(ascii(str(refusal)))
"""


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize(
    ("limit", "named"),
    [
        ({"file_bytes": 100}, "100 bytes a file"),
        ({"examples": 2}, "2 examples"),
        ({"columns": 1}, "1 columns"),
        ({"labels": 2}, "2 labels"),
        ({"cell_bytes": 100}, "100 bytes a cell"),
    ],
)
def test_each_limit_is_named_in_each_format(format, limit, named):
    with pytest.raises(Refusal, match=f"limit of {named}"):
        load(FILES[format], limits=Limits(**limit))


@pytest.mark.parametrize("format", FILES)
def test_a_file_right_at_the_limits_is_read(format):
    loaded = load(FILES[format], limits=Limits(examples=3, columns=3, labels=3, cell_bytes=120))
    assert (loaded.layout.format, len(loaded.rows)) == (format, 3)


def test_a_zip_is_measured_unpacked():
    with pytest.raises(Refusal, match="Unpacked, the file is larger than the limit of 1 MB"):
        load(zipped({f"a/{n}.txt": "a" * MB for n in range(2)}), limits=Limits(file_bytes=MB))


def with_parts(replacements):
    parts = unzipped((FIXTURES / "inputs" / "sheet.xlsx").read_bytes())
    return zipped(parts | replacements)


def sheet_of(rows):
    return f"<worksheet><sheetData>{rows}</sheetData></worksheet>"


def understated(content):
    """The zip with its last member declared to be its first 10 bytes, with a checksum to match."""
    start = list(unzipped(content).values())[-1][:10]
    changed, entry = bytearray(content), content.rindex(b"PK\x01\x02")
    struct.pack_into("<I", changed, entry + 16, zlib.crc32(start))
    struct.pack_into("<I", changed, entry + 24, len(start))
    return bytes(changed)


BOMBS = {
    "understated zip": (lambda: understated(zipped({"a/1.txt": "a" * 20 * MB})), "500 MB"),
    "understated workbook": (lambda: understated(with_parts({"xl/more.xml": " " * 20 * MB})), "500 MB"),
    "far cell": (
        lambda: with_parts({SHEET: sheet_of('<row><c><v>1</v></c><c r="XFD1048576"><v>1</v></c></row>')}),
        "XFD1048576",
    ),
    "far cell with no address": (
        lambda: with_parts({SHEET: sheet_of(f'<row r="999999">{"<c/>" * 999}<c><v>1</v></c></row>')}),
        "500 MB",
    ),
    "one string in many cells": (
        lambda: with_parts(
            {
                STRINGS: f"<sst><si><t>{'a' * MB}</t></si></sst>",
                SHEET: sheet_of('<row><c t="s"><v>0</v></c></row>' * 5000),
            }
        ),
        "500 MB",
    ),
    "overstated strings": (lambda: with_parts({STRINGS: '<sst uniqueCount="4000000000"></sst>'}), "500 MB"),
    "entities": (lambda: with_parts({SHEET: '<!DOCTYPE a [<!ENTITY b "c">]>' + sheet_of("")}), "damaged"),
    "deep array": (lambda: b"[" * MB, "50 levels"),
    "deep line": (lambda: b'{"a":' * 100_000, "50 levels"),
    "fairly deep line": (lambda: b'{"text":"b","a":' + b"[" * 60 + b"]" * 60 + b"}", "50 levels"),
    "endless number": (lambda: b'[{"a":' + b"9" * 5000 + b"}]", "4,000 digits"),
    "endless string": (lambda: b'[{"a":"' + b"a" * 20 * MB, "1 MB a cell"),
    "endless line": (lambda: b"a" * 20 * MB, "1 MB a cell"),
    "endless row": (lambda: b"a," * 4 * MB, "500 columns"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.parametrize("name", BOMBS)
def test_a_file_that_would_exhaust_memory_is_refused_under_a_cap(name, tmp_path):
    make, named = BOMBS[name]
    (tmp_path / "upload").write_bytes(make())
    command = [sys.executable, "-c", CAPPED, tmp_path / "upload"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=FIXTURES.parent.parent)
    assert named in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("start", "row", "end"), [("text,label\n", "%s,a\n", ""), ("[", '{"text":"%s"},', "{}]")]
)
def test_memory_does_not_grow_with_the_file(start, row, end, tmp_path):
    def peak(rows):
        path = tmp_path / "upload"
        path.write_text(start + row % ("word " * 2000) * rows + end)
        layout = inspect(path, "upload", Choices(), Limits())
        tracemalloc.start()
        try:
            assert sum(len(batch.rows) for batch in read(path, layout, Limits())) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3600) < 1.2 * peak(1200)
