"""Damaged files end in rows or a Refusal. Raise ROUNDS for a longer search."""

import gzip
import random

import pytest

from classifier.columns import Column
from classifier.errors import Refusal
from tests.tabular.files import FIXTURES, load, unzipped, zipped
from tests.tabular.test_limits import FILES

ROUNDS = 40
SAMPLES = ["sheet.xlsx", "decimal-comma.csv", "mbox.mbox", "eml.zip", "nested-choice.json", "one-hot.csv"]
SAMPLES += ["qualtrics.csv", "r-default.txt", "dates.csv", "multi-codes.csv", "comments-and-weights.arff"]
SEEDS = {name: content.encode() if isinstance(content, str) else content for name, content in FILES.items()}
SEEDS |= {name: (FIXTURES / "inputs" / name).read_bytes() for name in SAMPLES}
SEEDS["gzip"] = gzip.compress(SEEDS["csv"], mtime=0)
SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\r\n\t\"',;|{}[]:\\<>&%?-.09 \xff\xc3"),
    *(b"1e999", b"1e99999999999999999999", b"9" * 5000, b"\\ud800", b"\xef\xbb\xbf", b"null", b"{}", b"[]"),
    *("²".encode(), "٣".encode(), b"__label__", b"label", b"@data\n", b"{0 1}", b"\\u"),
]
CHOICES = [
    *[{}] * 6,
    {"header": False},
    {"header": True, "unlabelled": True},
    {"label": "label", "kinds": {"text": "number"}},
    {"encoding": "utf-16"},
    {"separator": "none"},
    {"expected": (Column("text", "text"), Column("n", "number")), "expected_label": "team"},
    {"renames": {"text": "label"}},
]


def damaged(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.7:
        parts = unzipped(content)
        name = chance.choice([*parts, *[name for name in parts if "sheet" in name] * 5])
        return zipped(parts | {name: damaged(parts[name], chance)})
    changed = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 6])):
        at = chance.randrange(len(changed) + 1)
        splinter = chance.choice(
            [chance.choice(SPLINTERS)] * 4 + [b"", chance.randbytes(1), changed[at // 2 : at]]
        )
        changed[at : at + chance.choice([0, 1, 1, len(splinter), 9, 200])] = splinter
    return bytes(changed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_file_gives_storable_rows_or_a_refusal(seed):
    chance = random.Random(seed)
    for _ in range(ROUNDS):
        content, choices = damaged(SEEDS[seed], chance), chance.choice(CHOICES)
        try:
            texts = check(content, choices)
        except Refusal as refusal:
            texts = [str(refusal)]
        assert b"\0" not in "".join(texts).encode(), content


def check(content, choices):
    strict, lenient = load(content, **choices), load(content, lenient=True, **choices)
    lines = [row.line for row in strict.rows + strict.bad] + list(strict.layout.asides)
    assert sorted(lines) == [row.line for row in lenient.rows]
    assert {len(row.raw) for row in lenient.rows} == {len(strict.layout.names)}
    assert strict.layout.columns
    cells = [cell for row in lenient.rows for cell in (*row.cells, *row.raw, row.label) if cell]
    return [*cells, *map(str, strict.bad), strict.layout.describe()]
