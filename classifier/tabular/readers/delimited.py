"""CSV, TSV and pasted rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

from classifier.errors import Refusal
from classifier.tabular import decoding
from classifier.tabular.layout import NO_SEPARATOR, SEPARATORS, Choices
from classifier.tabular.limits import Limits
from classifier.tabular.names import USUAL_NAMES, key, quote
from classifier.tabular.source import SEARCHED, Records, Source, take

csv.field_size_limit(2**31 - 1)  # Limits decides, and names the limit

HINT = re.compile(r'"?sep=([,;|\t])"?\s*', re.IGNORECASE)  # Excel's own first line
WRAPPED = re.compile(r'="((?:[^"]|"")*+)"')
# R's write.table: quoted names with spaces between, then rows of quoted texts and bare numbers.
_QUOTED = r'"(?:[^"\\]|\\.|"")*+"'
SPACED_NAMES = re.compile(rf"{_QUOTED}(?: {_QUOTED})*\s*")
SPACED_ROW = re.compile(rf'{_QUOTED} [^\s,;|]|[\w.+-]+ [^"]*{_QUOTED}(?: |\s*$)|[\d.eE+ -]+ \w+\s*$')


def probe(file: BinaryIO, encoding: str, choices: Choices, limits: Limits) -> Source:
    sample = _head(decoding.lines(file, encoding, limits))
    separator = choices.separator or _separator(sample, choices, limits)
    if separator not in SEPARATORS:
        raise Refusal(
            f"{quote(separator)} cannot be the separator. Use a comma, semicolon, tab, bar or space."
        )
    source = Source("tsv" if separator == "\t" else "csv", encoding=encoding, separator=separator)
    source = replace(source, padded=separator != " " and _is_padded(sample, separator))
    rows = _rows(sample, source, limits)
    wrapped = any(WRAPPED.fullmatch(cell) for row in rows for cell in row)
    source = replace(source, width=_usual_width(rows)[0], wrapped=wrapped)
    return replace(source, quoted=_is_quoted(sample, source))


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    return _parse(decoding.lines(file, source.encoding, limits), source, limits)


def _head(lines: Iterator[str]) -> list[str]:
    sample: list[str] = []
    room = 500_000
    for line in islice(lines, SEARCHED):
        if sample or line.strip():
            sample.append(line)
            room -= len(line) + 100
        if room < 0 and len(sample) > 2:
            break
    return sample


def _rows(sample: list[str], source: Source, limits: Limits) -> list[list[str]]:
    return [cells for _, cells in take(_parse(sample, source, limits), rows=200)]


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The commonest number of cells above one, and the share of the rows that have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 1, 0.0
    width, count = widths.most_common(1)[0]
    title = next(index for index, row in enumerate(rows) if len(row) > 1)
    return width, count / (len(rows) - min(title, 5, count - 1))


def _separator(sample: list[str], choices: Choices, limits: Limits) -> str:
    if hint := sample and HINT.fullmatch(sample[0]):
        return hint[1]
    if _is_spaced(sample):
        return " "
    known = USUAL_NAMES | choices.named()
    scores = {NO_SEPARATOR: 0.6 + bool(sample and key(sample[0]).strip('"') in known) / 2}
    for mark in (mark for mark in "\t;|," if any(mark in line for line in sample)):
        rows = _rows(sample, Source("csv", separator=mark, padded=_is_padded(sample, mark)), limits)
        width, share = _usual_width(rows)
        top = [row for row in rows[:10] if len(row) > 1]
        named = any(
            key(cell) in known for row in top if row is top[0] or len(row) == width for cell in row[:1000]
        )
        if named or not (mark == "," and _is_prose(sample, choices, limits)):
            # Text is full of commas and seldom has tabs, so equal evidence counts for less with a comma.
            scores[mark] = share * {"\t": 1.3, ",": 1.0}.get(mark, 1.1) + named
    return max(scores, key=lambda mark: scores[mark])


def _is_spaced(sample: list[str]) -> bool:
    rows = [line[:5000] for line in sample[1:200] if line.strip()]
    if not rows or not SPACED_NAMES.fullmatch(sample[0]):
        return False
    return sum(bool(SPACED_ROW.match(line)) for line in rows) > len(rows) * 0.8


def _is_prose(sample: list[str], choices: Choices, limits: Limits) -> bool:
    """Whether the commas are those of sentences: no short value or repeated label stands beside them."""
    split = [row for row in _rows(sample, Source("csv", separator=","), limits) if len(row) > 1]
    if not all(row[1].startswith(" ") for row in split):
        return False
    starts, ends = [row[0] for row in split], [row[-1] for row in split]
    if len(set(ends)) < len(ends) * 0.8 or len(set(starts)) < len(starts) * 0.6:
        return False
    if choices.unlabelled and [each.kind for each in choices.expected if each.is_feature] == ["text"]:
        return _are_wordy(starts) or (_are_wordy(ends) and not any(map(str.isdecimal, starts)))
    # Some programs write a space after every comma. Their files are likelier to begin with an id or a label.
    return _are_wordy(ends) and (_are_wordy(starts) or not _is_padded(sample, ","))


def _are_wordy(cells: list[str]) -> bool:
    return sum(len(cell.split()) > 1 for cell in cells) > len(cells) / 2


def _is_padded(sample: list[str], separator: str) -> bool:
    split = [line[:5000] for line in sample[:200] if separator in line and line.strip(separator + " \r\n")]
    tight = re.compile(re.escape(separator) + rf"[^\s{re.escape(separator)}]")
    padded = [separator + " " in line and not tight.search(re.sub(r'"[^"]*"', '""', line)) for line in split]
    return (
        bool(padded)
        and sum(padded) > 0.9 * (len(padded) - 1)
        and (padded[0] or sum(padded) > 1)
        and sum(f'"{separator}"' in line for line in split) <= len(split) // 8
    )


def _is_quoted(sample: list[str], source: Source) -> bool:
    """Many programs write tabs between cells and give quotes no meaning. Their files have stray ones."""
    if source.separator not in ("\t", NO_SEPARATOR) or source.padded:
        return True
    cell = r'"(?:[^"]|"")*+(?:"|\Z)'
    text = "".join(sample)
    proper = re.findall(rf"(?<![^\t\r\n]){cell}(?![^\t\r\n])", text)
    needed = sum(bool(re.search(r'""|[\t\n]', each[1:-1])) and not _has_rows(each, source) for each in proper)
    stray = len(re.findall(r'(?<![^\t\r\n])"', re.sub(rf"(?<![^\t\r\n]){cell}(?![^\t\r\n])", "", text)))
    return stray <= needed


def _has_rows(cell: str, source: Source) -> bool:
    return "\t" in cell and "\n" in cell and source.width > 1


class _Feed:
    """Lines for csv.reader, which can be given back when a quote turns out to be a stray one."""

    def __init__(self, lines: Iterable[str], limits: Limits) -> None:
        self.lines = iter(lines)
        self.limits = limits
        self.returned: deque[str] = deque()
        self.taken: list[str] = []
        self.overflowed = False
        self.rereading = 0

    def __iter__(self) -> Iterator[str]:
        taken, returned, most, held = self.taken, self.returned, self.limits.row_bytes, 0
        while (line := returned.popleft() if returned else next(self.lines, None)) is not None:
            held = held + len(line) + 8 if taken else 0
            taken.append(line)
            if held > most:
                self.overflowed = True
                raise csv.Error
            yield line

    def give_back(self, number: int) -> str:
        """The first line of the record that failed. The others will be read again."""
        first, *rest = self.taken
        self.rereading += len(rest)
        if self.rereading > 20 * number + 3_000_000:
            raise Refusal(f"line {number}: too many quotes open a cell and never close it.")
        self.returned.extendleft(reversed(rest))
        self.taken.clear()
        self.overflowed = False
        return first


def _parse(lines: Iterable[str], source: Source, limits: Limits) -> Records:
    parsed = _parse_quoted(lines, source, limits) if source.quoted else _parse_plain(lines, source)
    if source.padded:
        parsed = ((number, [cell.strip() for cell in cells]) for number, cells in parsed)
    if source.wrapped:
        parsed = ((number, list(map(_unwrapped, cells))) for number, cells in parsed)
    return parsed


def _unwrapped(cell: str) -> str:
    found = WRAPPED.fullmatch(cell)
    return found[1].replace('""', '"') if found else cell


def _delimiter(source: Source) -> str:
    return source.separator if source.separator and source.separator != NO_SEPARATOR else "\udfff"


def _parse_plain(lines: Iterable[str], source: Source) -> Records:
    delimiter = _delimiter(source)
    return ((number, line.rstrip("\r\n").split(delimiter)) for number, line in enumerate(lines, 1))


def _parse_quoted(lines: Iterable[str], source: Source, limits: Limits) -> Records:
    feed = _Feed(lines, limits)
    number, delimiter = 1, _delimiter(source)
    reader = _reader(feed, source)
    for line in feed.lines:
        if '"' not in line:  # several times as quick as csv.reader, with the same result
            yield number, line.rstrip("\r\n").split(delimiter)
            number += 1
            continue
        feed.returned.append(line)
        while feed.returned:
            try:
                cells, span = next(reader), len(feed.taken)
                if span > 1 and delimiter == "\t" and _are_whole_rows(feed.taken, source):
                    raise csv.Error
            except csv.Error:
                cells, span, reader = _recover(feed, number, source, limits), 1, _reader(feed, source)
            feed.taken.clear()
            yield number, cells
            number += span


def _reader(feed: _Feed, source: Source) -> Iterator[list[str]]:
    return csv.reader(feed, delimiter=_delimiter(source), strict=True, skipinitialspace=source.padded)


def _recover(feed: _Feed, number: int, source: Source, limits: Limits) -> list[str]:
    overflowed = feed.overflowed
    cells = _despite_quotes(feed.give_back(number).rstrip("\r\n"), source)
    if overflowed and source.width and len(cells) != source.width:
        raise limits.long_row(f"line {number}")
    return cells


def _are_whole_rows(lines: list[str], source: Source) -> bool:
    return all(line.count("\t") == source.width - 1 for line in lines if line.strip())


def _despite_quotes(line: str, source: Source) -> list[str]:
    """The cells of a line whose quotes break the rules, by the first reading that gives a whole row."""
    delimiter = _delimiter(source)
    readings = [_rejoin(line.split(delimiter), delimiter), line.split(delimiter)]
    if '\\"' in line:
        readings.insert(0, next(csv.reader([line], delimiter=delimiter, escapechar="\\")))
    return next((cells for cells in readings if len(cells) == source.width), readings[0])


def _rejoin(parts: list[str], delimiter: str) -> list[str]:
    """A part that starts with a quote runs to the next that ends with one. Any other quote is text."""
    cells: list[str] = []
    opened = None
    for part in parts:
        bare = part.strip(" ")
        if bare.startswith('"') and (opened is None or bare != '"'):
            opened, bare = len(cells), bare[1:]
        cells.append(part)
        if opened is not None and bare.endswith('"'):
            cells[opened:] = [delimiter.join(cells[opened:]).strip(" ")[1:-1].replace('""', '"')]
            opened = None
    return cells
