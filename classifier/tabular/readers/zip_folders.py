"""A zip with a folder per label and a text file or a mail per example."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import takewhile
from typing import BinaryIO, NamedTuple
from zipfile import ZipFile, ZipInfo

from classifier import charsets
from classifier.errors import Refusal
from classifier.tabular import decoding
from classifier.tabular.layout import Choices
from classifier.tabular.limits import Limits
from classifier.tabular.names import listed, quote
from classifier.tabular.readers import archives, maildir, mails
from classifier.tabular.source import Broken, Records, Source

LITTER = re.compile(
    r"(^|/)(__MACOSX/|\$RECYCLE\.BIN/|\.[^/.]|~\$|(thumbs\.db|ehthumbs\.db|desktop\.ini|Icon\r|table_of_contents)$)|~$",
    re.I,
)
ABOUT = re.compile(r"(readme|licen[cs]e|copying)\b", re.IGNORECASE)
TABLE = re.compile(r".*\.(csv|tsv|xlsx|jsonl?|arff|parquet)", re.IGNORECASE)
SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
MAIL = re.compile(r".*\.(eml|mbox|mbx)|mbox", re.IGNORECASE)
MAILBOX_ENDING = re.compile(r"\.(mbox|mbx)$", re.IGNORECASE)
UTF8_NAME = 0x800
OPENED = 10  # how many files are opened, to see what a zip holds
DELIVERED = re.compile(rb"^(received|return-path|mime-version):", re.IGNORECASE | re.MULTILINE)


class Entry(NamedTuple):
    parts: list[str]  # its path, below any folders that hold the whole collection
    member: ZipInfo
    is_split: bool = False  # its first folder is a part of the collection, such as `train`, and no label

    @property
    def folders(self) -> list[str]:
        return self.parts[1:-1] if self.is_split else self.parts[:-1]

    @property
    def label(self) -> str:
        """Its first folder. A mailbox in no folder is a folder itself."""
        if self.folders:
            return MAILBOX_ENDING.sub("", self.folders[0])
        name = self.parts[-1]
        return MAILBOX_ENDING.sub("", name) if MAILBOX_ENDING.search(name) else ""

    @property
    def is_example(self) -> bool:
        return bool(self.label) or not ABOUT.match(self.parts[-1])

    @property
    def is_mail(self) -> bool:
        return bool(MAIL.fullmatch(self.parts[-1]))


def probe(archive: ZipFile, choices: Choices, limits: Limits) -> Source:
    entries = _entries(archive)
    examples = [entry for entry in entries if entry.is_example]
    limits.check_examples(len(examples))
    if examples and all(TABLE.fullmatch(entry.parts[-1]) for entry in examples):
        raise Refusal(
            f"A zip must hold a folder of text files for each label. Unpack {quote(examples[0].parts[-1])} "
            "and import that instead."
        )
    notes = tuple(_notes(entries))
    starts = [(entry.parts[-1], _start(archive, entry, limits)) for entry in examples[:OPENED]]
    if starts and all(mails.is_outlooks(name, start) for name, start in starts):
        raise Refusal(f"The zip holds Outlook's .msg files, which cannot be read. {mails.OUTLOOK_ADVICE}")
    if any(entry.is_mail for entry in examples) or any(_is_mail_source(*each) for each in starts):
        are_single = all(entry.parts[-1].lower().endswith(".eml") for entry in examples)
        return replace(
            mails.SOURCE, format="mail zip", height=len(examples) if are_single else 0, notes=notes
        )
    return Source(
        "zip",
        unit="file",
        encoding=choices.encoding and decoding.checked(choices.encoding),
        height=len(examples),
        names=("text", "label"),
        kinds=("text", None),
        label="label",
        notes=notes,
        invented=True,
    )


def _start(archive: ZipFile, entry: Entry, limits: Limits) -> bytes:
    return next(archives.blocks(archive, entry.member, limits), b"")[: decoding.BLOCK]


def _is_mail_source(name: str, start: bytes) -> bool:
    """Whether a file is a mail though its name does not say so. A text may merely start with "From:"."""
    return not name.lower().endswith(".txt") and mails.recognises(start) and bool(DELIVERED.search(start))


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    archive = archives.opened(file, limits)
    entries = (entry for entry in _entries(archive) if entry.is_example)
    examples = (cells for entry in entries for cells in _examples(archive, entry, source, limits))
    return enumerate(examples, 1)


def _examples(archive: ZipFile, entry: Entry, source: Source, limits: Limits) -> Iterator[list[str]]:
    path = "/".join(entry.parts)
    among_mails = source.format == "mail zip"
    if entry.member.file_size > limits.cell_bytes and not among_mails:
        raise limits.long_cell(f"file {quote(path)}")
    data = b"".join(archives.blocks(archive, entry.member, limits))
    if path.lower().endswith(".eml") and not data.strip():
        yield Broken([path, "", "", entry.label], f"{quote(path)} is empty")
        return
    if among_mails and (entry.is_mail or mails.recognises(data[: decoding.BLOCK])):
        yield from mails.examples(BytesIO(data), entry.label, limits)
        return
    sender_and_date = ["", ""] if among_mails else []
    if mails.is_outlooks(path, data):
        reason = f"{quote(path)} is in Outlook's own format; save it as an .eml file"
        yield Broken([path, *sender_and_date, entry.label], reason)
        return
    try:
        text = data.decode(source.encoding or decoding.detect(BytesIO(data)))
    except UnicodeError:
        yield Broken([path, *sender_and_date, entry.label], f"{quote(path)} is not a text file")
    else:
        yield [text.replace("\r\n", "\n").strip(), *sender_and_date, entry.label]


def _notes(entries: list[Entry]) -> Iterator[str]:
    if about := [entry.parts[-1] for entry in entries if not entry.is_example]:
        yield f"Passed over as no example: {listed(about)}."
    if splits := sorted({entry.parts[0] for entry in entries if entry.is_split}):
        yield f"The folders {listed(splits, 5)} are read together, as parts of one collection."
    labels = sorted({entry.label for entry in entries if entry.label})
    inner = sorted({name for entry in entries for name in entry.folders[1:2] if not _names_a_split(name)})
    if inner:
        yield (
            f"The labels are the outer folders, {listed(labels, 5)}. If they should be the folders inside, "
            f"such as {quote(inner[0])}, zip the files again with those outermost."
        )
    elif labels and all(name.lower() in SPLITS for name in labels):
        yield f"The labels are {listed(labels)}, which look like the parts of a collection."


def _names_a_split(folder: str) -> bool:
    """As `train` does, and `20news-bydate-test` and `TrainingSet`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", folder)
    return any(re.sub("(set|data)$", "", word.lower()) in SPLITS for word in words)


def _with_splits(entries: list[Entry]) -> list[Entry]:
    """A folder with a longer name, such as `Training courses`, is a split only if its neighbours all are."""
    outer = {entry.parts[0] for entry in entries if len(entry.parts) > 1}
    nesting = {entry.parts[0] for entry in entries if len(entry.parts) > 2}
    if nesting and all(map(_names_a_split, outer)):
        splits = outer
    else:
        splits = {name for name in nesting if name.lower() in SPLITS}
    return [entry._replace(is_split=len(entry.parts) > 1 and entry.parts[0] in splits) for entry in entries]


def _entries(archive: ZipFile) -> list[Entry]:
    members = archive.infolist()
    paths = [unicodedata.normalize("NFC", path).replace("\\", "/") for path in _paths(members)]
    entries = [
        Entry(parts, member)
        for path, member in zip(maildir.as_plain_folders(paths), members, strict=True)
        if not path.endswith("/") and not LITTER.search(path)
        if (parts := [part for part in path.split("/") if part.strip(".")])
    ]
    levels = zip(*{tuple(entry.parts[:-1]) for entry in entries}, strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    are_mailboxes = all(MAILBOX_ENDING.search(entry.parts[-1]) for entry in entries)
    if shared and not are_mailboxes and all(len(entry.parts) == shared + 1 for entry in entries):
        shared -= 1  # a single label
    below = [Entry(entry.parts[shared:], entry.member) for entry in entries]
    return sorted(_with_splits(below), key=lambda each: each.parts)


def _paths(members: list[ZipInfo]) -> list[str]:
    """Many programs do not say how the names are encoded, and zipfile then reads them as cp437."""
    raw = {
        each: each.filename.encode("cp437", "replace") for each in members if not each.flag_bits & UTF8_NAME
    }
    encoding = charsets.guess(b"\n".join(raw.values()))
    return [raw[each].decode(encoding, "replace") if each in raw else each.filename for each in members]
