"""fastText's training format: a line per example, with `__label__name` among its words."""

import re
from typing import BinaryIO

from classifier.tabular import decoding
from classifier.tabular.limits import Limits
from classifier.tabular.source import Records, Several, Source

LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
SIGN = re.compile(r"^\s*__label__[^\s,;|]+\s|(?<![\s,;|])\s+__label__[^\s,;|]+\s*$")


def recognises(lines: list[str]) -> bool:
    return bool(lines) and (bool(SIGN.search(lines[0])) or sum(map(bool, map(SIGN.match, lines))) > 1)


def probe(encoding: str) -> Source:
    return Source(
        "fasttext",
        encoding=encoding,
        names=("text", "label"),
        kinds=("text", None),
        label="label",
        invented=True,
    )


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    for number, line in enumerate(decoding.lines(file, source.encoding, limits), 1):
        parts = LABEL.split(line)
        labels = list(dict.fromkeys(parts[1::2]))
        label = Several(" ".join(labels)) if len(labels) > 1 else "".join(labels)
        yield number, ["".join(parts[::2]).strip(), label]
