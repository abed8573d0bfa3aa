"""Weka's ARFF format.

liac-arff splits the values. Its reader for whole files is not used, because that knows no dates, turns every
number into a float and cannot go on after a bad row.
"""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import BinaryIO, NamedTuple

import arff

from classifier.columns import TRAITS, Kind
from classifier.errors import Refusal
from classifier.tabular import decoding
from classifier.tabular.limits import Limits
from classifier.tabular.names import LABEL_NAMES, key, quote
from classifier.tabular.source import Broken, Native, Records, Source

ATTRIBUTE = re.compile(r"""@attribute\s++('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s{]++)\s*+(.+)""", re.I)
TYPE = re.compile(r"\{|[a-z]*")
KINDS: dict[str, Kind] = {
    "{": "category",
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "text",
    "date": "date",
}
QUOTED = r"""(?<![^\s,{])(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""  # only at the start of a value
ROW = re.compile(rf"((?:{QUOTED}|[^%])*+)(?:%.*)?")  # its values, then perhaps its weight and a comment
GAP = re.compile(rf"{QUOTED}|(?P<gap>[\s,]++)")
WEIGHT = re.compile(r"(?:,\s*|\t *)\{\s*[\d.eE+-]+\s*\}$")
WEIGHTS_WITHIN = 20_000  # rows
UNREADABLE = (arff.ArffException, csv.Error, ValueError)

Lines = Iterator[tuple[int, str]]


class Attribute(NamedTuple):
    name: str
    kind: Kind
    omitted: str  # the value of a cell that a sparse row leaves out


def recognises(lines: list[str]) -> bool:
    first = next((line.lstrip() for line in lines if not line.lstrip().startswith("%")), "")
    return bool(re.match(r"@relation\s", first, re.IGNORECASE))


def probe(file: BinaryIO, encoding: str, limits: Limits) -> Source:
    lines = _lines(file, encoding, limits)
    attributes = _attributes(lines, limits)
    weighted = any(WEIGHT.search(line) for _, line in islice(lines, WEIGHTS_WITHIN))
    note = "Some rows have a weight, such as {5}, which is left out: every example counts once."
    nominal = [each.name for each in attributes if TRAITS[each.kind].evidence == "value"]
    named = [name for name in nominal if key(name) in LABEL_NAMES[:3]]
    return Source(
        "arff",
        encoding=encoding,
        names=tuple(each.name for each in attributes),
        kinds=tuple(each.kind for each in attributes),
        label=(named or nominal)[-1] if nominal else None,
        notes=(note,) if weighted else (),
    )


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    lines = _lines(file, source.encoding, limits)
    converters = [_converter(each) for each in _attributes(lines, limits)]
    decode = arff.DenseGeneratorData().decode_rows
    for number, line in lines:
        try:
            row = _with_commas(WEIGHT.sub("", line).rstrip())
            cells = [value or "" for value in next(decode([row], converters))]
        except UNREADABLE:
            cells = Broken(
                [line], f"it is not {len(converters)} values, quoted where they hold a space or comma"
            )
        yield number, cells


def _with_commas(row: str) -> str:
    """Weka parts a dense row's values by tabs as well, and liac-arff only by commas."""
    if "\t" not in row or row.startswith("{"):
        return row

    def as_comma(found: re.Match[str]) -> str:
        gap = found["gap"] or ""
        return "," if "\t" in gap and "," not in gap else found[0]

    return GAP.sub(as_comma, row)


def _converter(attribute: Attribute) -> Callable[[str | int], str]:
    spell = Native if TRAITS[attribute.kind].evidence == "number" else str
    return lambda value: attribute.omitted if value == 0 else spell(value)


def _lines(file: BinaryIO, encoding: str | None, limits: Limits) -> Lines:
    numbered = enumerate(map(_without_comment, decoding.lines(file, encoding, limits)), 1)
    return ((number, line) for number, line in numbered if line)


def _without_comment(line: str) -> str:
    """A % that has more values after it, as in `10%,yes`, is part of a value."""
    line = line.strip()
    found = ROW.fullmatch(line) if "%" in line else None
    if found is None or re.match(r"[^\s,]%[^\s,]*,", line[max(found.end(1) - 1, 0) :]):
        return line
    return found[1].strip()


def _attributes(lines: Lines, limits: Limits) -> list[Attribute]:
    """Reads up to the data."""
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if not line.lower().startswith("@relation"):
            attributes.append(_attribute(line, number))
            limits.check_columns(len(attributes))
    raise Refusal("The ARFF file has no @data line, so it has no examples.")


def _attribute(line: str, number: int) -> Attribute:
    if not (found := ATTRIBUTE.match(line)):
        raise Refusal(f"line {number}: {quote(line)} is not an @attribute with a name and a type.")
    name, type_ = _unquoted(found[1]), found[2]
    kind = KINDS.get(TYPE.findall(type_[:20].lower())[0])
    if kind is None:
        raise Refusal(
            f"line {number}: the type {quote(type_)} is not numeric, string, date or a list of values."
        )
    first = re.match(r"""\{\s*('[^']*'|"[^"]*"|[^,}]*)""", type_)
    if first:
        return Attribute(name, kind, _unquoted(first[1].strip()))
    return Attribute(name, kind, "0" if TRAITS[kind].evidence == "number" else "")


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith(("'", '"')) else word
