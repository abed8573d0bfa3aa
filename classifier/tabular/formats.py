"""Which format a file is in, judged by its content, and that format's reader."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePath
from typing import BinaryIO

from classifier.errors import Refusal
from classifier.tabular import decoding
from classifier.tabular.layout import Choices, Sought
from classifier.tabular.limits import Limits
from classifier.tabular.readers import (
    archives,
    delimited,
    fasttext,
    json_rows,
    mails,
    packed,
    parquet,
    weka,
    xlsx,
    zip_folders,
)
from classifier.tabular.source import Records, Source

READERS = {
    "csv": delimited.records,
    "tsv": delimited.records,
    "xlsx": xlsx.records,
    "jsonl": json_rows.records,
    "json": json_rows.records,
    "fasttext": fasttext.records,
    "arff": weka.records,
    "zip": zip_folders.records,
    "mail zip": zip_folders.records,
    "mbox": mails.records,
    "parquet": parquet.records,
}
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
OUTLOOK_DATA_FILE = b"!BDN"
OTHER_STARTS = {
    mails.OFFICE_SIGN: "an old Office file, or one protected by a password",
    b"BZh91AY&SY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"7z\xbc\xaf": "packed with 7-Zip",
    b"Rar!\x1a": "packed with RAR",
    b"%PDF-": "a PDF",
    b"SQLite format 3\0": "a database",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"{\\rtf": "a rich-text document",
    b"<?xml ": "XML",
}
OTHER_MEMBERS = {
    "content.xml": "an OpenDocument file",
    "xl/workbook.bin": "a binary workbook",
    "word/document.xml": "a Word document",
    "index/document.iwa": "a Numbers or Pages document",
}
TAR = re.compile(rb".{257}ustar[\0 ]", re.DOTALL)
HTML = re.compile(r"\s*<(!doctype html|html|head|body|meta|style|table|div)\b.*<t[dh]\b", re.I | re.DOTALL)
LABELLED_MARKUP = re.compile(r'>"?[,;\t][^<>]+$')  # a first example that is HTML, with its label after it
JSON_OBJECT = re.compile(r'\s*\{\s*("[^\n]*?"\s*:|\})')
JSON_ARRAY = re.compile(r'\s*\[\s*(\{\s*["}]|\[\s*["\[\d-]|"[^\n]*?"\s*[,\]]|\]\s*\Z)')


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in ZIP


def probe(file: BinaryIO, name: str, choices: Choices, limits: Limits) -> Source:
    """The file's format, with all that its reader needs to know. A format that has no reader is refused."""
    start = file.read(decoding.BLOCK)
    if start.startswith(ZIP):
        return probe_zip(file, choices, choices.sought(), limits)
    if start.startswith(parquet.SIGN):
        return parquet.probe(file, limits)
    if not start.startswith(packed.SIGN):
        return _probe_text(file, start, name, choices, limits)
    content = packed.unpacked(file, limits)
    start = content.read(decoding.BLOCK)
    if start.startswith((*ZIP, parquet.SIGN, packed.SIGN)):
        raise Refusal("The file is packed with gzip, and what it holds is packed too. Unpack it first.")
    source = _probe_text(content, start, name.lower().removesuffix(".gz"), choices, limits)
    return replace(source, packed=True)


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    """Every record of a file that `probe` has recognised."""
    if source.packed:
        file = packed.unpacked(file, limits)
    return READERS[source.format](file, source, limits)


def _probe_text(file: BinaryIO, start: bytes, name: str, choices: Choices, limits: Limits) -> Source:
    if mails.is_outlooks(name, start) or start.startswith(OUTLOOK_DATA_FILE):
        raise Refusal(f"The file is in Outlook's own format, which cannot be read. {mails.OUTLOOK_ADVICE}")
    for sign, what in OTHER_STARTS.items():
        if start.startswith(sign):
            raise _unknown(what)
    if TAR.match(start):
        raise Refusal("The file is a tar archive, which cannot be read. Unpack it, and zip its folders.")
    if not choices.separator and mails.recognises(start):
        return mails.probe()
    encoding = decoding.checked(choices.encoding) if choices.encoding else decoding.detect(file)
    source = _probe_lines(file, encoding, PurePath(name).suffix.lower(), choices, limits)
    if choices.encoding or encoding.startswith("utf"):
        return source
    return replace(source, notes=(decoding.doubt(file, encoding), *source.notes))


def _probe_lines(file: BinaryIO, encoding: str, suffix: str, choices: Choices, limits: Limits) -> Source:
    if choices.separator:
        return delimited.probe(file, encoding, choices, limits)
    head = [line for line in islice(decoding.pieces(file, encoding, 4096), 1000) if line.strip()]
    if HTML.match("".join(head)) and not LABELLED_MARKUP.search(head[0].rstrip()):
        raise Refusal(
            "The file is an HTML page (.html), whatever its name says. "
            "Open it in a spreadsheet program, and save it as CSV or XLSX."
        )
    if format := _json_format(head, suffix):
        return json_rows.probe(file, format, encoding, limits)
    if suffix == ".arff" or weka.recognises(head):
        return weka.probe(file, encoding, limits)
    if fasttext.recognises(head):
        return fasttext.probe(encoding)
    return delimited.probe(file, encoding, choices, limits)


def _unknown(what: str) -> Refusal:
    return Refusal(f"The file is {what}, which cannot be read. Save its rows as CSV or XLSX.")


def probe_zip(file: BinaryIO, choices: Choices, sought: Sought, limits: Limits) -> Source:
    """What `probe` gives, for a zip or a workbook. Of the choices, only the sheet and the encoding count."""
    archive = archives.opened(file, limits)
    members = {name.lower().replace("\\", "/") for name in archive.namelist()}
    for member, what in OTHER_MEMBERS.items():
        if member in members:
            raise _unknown(what)
    if members & {"xl/workbook.xml", "[content_types].xml"}:
        return xlsx.probe(file, archive, choices.sheet, sought, limits)
    return zip_folders.probe(archive, choices, limits)


def _json_format(head: list[str], suffix: str) -> str | None:
    """The name counts only where the content starts like neither kind of JSON."""
    start = "".join(head[:5])
    if JSON_OBJECT.match(start):
        spread = head[0].rstrip().endswith(("{", "[")) or re.match(r'\s*"', "".join(head[1:2]))
        return "json" if spread and len(head[0]) < 4096 else "jsonl"
    if JSON_ARRAY.match(start):
        by_line = len(head) > 1 and head[0].rstrip().endswith("]") and head[1].startswith("[")
        return "jsonl" if by_line and not re.match(r"\s*\[\s*[\[{]", start) else "json"
    return {".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}.get(suffix)
