"""A zip with a folder per label and a text file per example."""

import re
import unicodedata
from io import BytesIO
from itertools import takewhile
from typing import BinaryIO, NamedTuple
from zipfile import ZipFile, ZipInfo

from classifier.errors import Refusal
from classifier.tabular import decoding
from classifier.tabular.layout import Choices
from classifier.tabular.limits import Limits
from classifier.tabular.names import listed, quote
from classifier.tabular.readers import archives
from classifier.tabular.source import Broken, Records, Source

LITTER = re.compile(
    r"(^|/)(__MACOSX/|\$RECYCLE\.BIN/|\.[^/.]|~\$|(thumbs\.db|ehthumbs\.db|desktop\.ini|Icon\r)$)|~$", re.I
)
ABOUT = re.compile(r"(readme|licen[cs]e|copying)\b", re.IGNORECASE)
TABLE = re.compile(r".*\.(csv|tsv|xlsx|jsonl?|arff)", re.IGNORECASE)
SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
UTF8_NAME = 0x800


class Entry(NamedTuple):
    parts: list[str]  # its path, below any folders that hold the whole collection
    member: ZipInfo

    @property
    def label(self) -> str:
        folders = self.parts[:-1]
        if len(folders) > 1 and folders[0].lower() in SPLITS:
            return folders[1]
        return folders[0] if folders else ""

    @property
    def is_example(self) -> bool:
        return bool(self.label) or not ABOUT.match(self.parts[-1])


def probe(archive: ZipFile, choices: Choices, limits: Limits) -> Source:
    entries = _entries(archive)
    examples = [entry for entry in entries if entry.is_example]
    limits.check_examples(len(examples))
    if examples and all(TABLE.fullmatch(entry.parts[-1]) for entry in examples):
        raise Refusal(
            f"A zip must hold a folder of text files for each label. Unpack {quote(examples[0].parts[-1])} "
            "and import that instead."
        )
    about = [entry.parts[-1] for entry in entries if not entry.is_example]
    return Source(
        "zip",
        unit="file",
        encoding=choices.encoding and decoding.checked(choices.encoding),
        height=len(examples),
        names=("text", "label"),
        kinds=("text", None),
        label="label",
        notes=(f"Passed over as no example: {listed(about)}.",) if about else (),
    )


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    archive = archives.opened(file, limits)
    examples = (entry for entry in _entries(archive) if entry.is_example)
    for number, entry in enumerate(examples, 1):
        path = "/".join(entry.parts)
        if entry.member.file_size > limits.cell_bytes:
            raise limits.long_cell(f"file {quote(path)}")
        data = b"".join(archives.blocks(archive, entry.member, limits))
        try:
            text = data.decode(source.encoding or decoding.detect(BytesIO(data)))
        except UnicodeError:
            yield number, Broken([path, entry.label], f"{quote(path)} is not a text file")
        else:
            yield number, [text.replace("\r\n", "\n").strip(), entry.label]


def _entries(archive: ZipFile) -> list[Entry]:
    members = archive.infolist()
    paths = [unicodedata.normalize("NFC", path).replace("\\", "/") for path in _paths(members)]
    entries = [
        Entry(parts, member)
        for path, member in zip(paths, members, strict=True)
        if not path.endswith("/") and not LITTER.search(path)
        if (parts := [part for part in path.split("/") if part.strip(".")])
    ]
    levels = zip(*{tuple(entry.parts[:-1]) for entry in entries}, strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    if shared and all(len(entry.parts) == shared + 1 for entry in entries):
        shared -= 1  # a single label
    return sorted((Entry(parts[shared:], member) for parts, member in entries), key=lambda each: each.parts)


def _paths(members: list[ZipInfo]) -> list[str]:
    """Many programs do not say how the names are encoded, and zipfile then reads them as cp437."""
    raw = {
        each: each.filename.encode("cp437", "replace") for each in members if not each.flag_bits & UTF8_NAME
    }
    encoding = decoding.detect(BytesIO(b"\n".join(raw.values())))
    return [raw[each].decode(encoding, "replace") if each in raw else each.filename for each in members]
