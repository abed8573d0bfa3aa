"""From a sample of a file and the user's choices to a Layout."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from classifier.columns import KINDS, TRAITS, Column, Kind
from classifier.errors import Refusal
from classifier.tabular import decoding, formats
from classifier.tabular.formula_escaping import unescape
from classifier.tabular.guess import date_order, kinds, non_data_rows
from classifier.tabular.guess.header import Table, locate
from classifier.tabular.guess.kinds import Values
from classifier.tabular.layout import Choices, Layout
from classifier.tabular.limits import Limits
from classifier.tabular.names import find, key, listed, lookalike_note, lookalikes, position, quote, unique
from classifier.tabular.numbers import is_missing
from classifier.tabular.reading import NO_EXAMPLES
from classifier.tabular.rows import RowMaker
from classifier.tabular.source import Broken, Native, Record, Source, take

PREVIEW_ROWS = 10


def inspect(path: Path, name: str, choices: Choices, limits: Limits) -> Layout:
    """What the file at `path`, which the user calls `name`, seems to hold."""
    _check(choices)
    status = path.stat()
    limits.check_file(status.st_size)
    if formats.is_zip(path):
        stamp = status.st_size, status.st_mtime_ns
        source, sample = _zip_sample(path, stamp, choices.sheet, choices.encoding, limits)
    else:
        source, sample = _sample(path, name, choices, limits)
    if not sample:
        raise Refusal(NO_EXAMPLES)
    limits.check_columns(sum(map(bool, sample[0][1])))
    table = _table(sample, source, choices)
    limits.check_columns(table.width)
    body = [record for record in sample if record[0] >= table.start and record[0] not in table.asides]
    if not body:
        raise Refusal(NO_EXAMPLES + " Its only row was taken as the header.")
    layout = _layout(source, table, _values(body, table), choices)
    return _with_preview(layout, body, limits)


def _sample(path: Path, name: str, choices: Choices, limits: Limits) -> tuple[Source, list[Record]]:
    with path.open("rb") as file:
        source = formats.probe(file, name, choices, limits)
        if source.encoding and not choices.encoding and not source.encoding.startswith("utf"):
            source = replace(source, notes=(decoding.doubt(file, source.encoding), *source.notes))
        return source, take(formats.records(file, source, limits))


@lru_cache(maxsize=2)
def _zip_sample(
    path: Path, stamp: tuple[int, int], sheet: str | None, encoding: str | None, limits: Limits
) -> tuple[Source, list[Record]]:
    """A workbook is read whole to get its first rows, and each correction in a preview needs them again."""
    return _sample(path, path.name, Choices(sheet=sheet, encoding=encoding), limits)


def _check(choices: Choices) -> None:
    for kind in choices.kinds.values():
        if kind not in KINDS:
            raise Refusal(f"There is no kind {quote(kind)}. The kinds are {listed(KINDS)}.")
    if choices.decimal not in (None, ".", ","):
        raise Refusal("The decimal mark is either a point or a comma.")


def _table(sample: list[Record], source: Source, choices: Choices) -> Table:
    if source.names is None:
        return locate(sample, choices, source.separator)
    if not source.names:
        line, cells = sample[0]
        raise Refusal(f"{source.unit} {line}: {cells.reason}" if isinstance(cells, Broken) else NO_EXAMPLES)
    return Table([], list(source.names), 0, 0, len(source.names), {})


def _values(body: list[Record], table: Table) -> list[Values]:
    end = table.margin + table.width
    whole = [cells for _, cells in body if not isinstance(cells, Broken) and not any(cells[end:])]
    columns = (
        [row[index] for row in whole if len(row) > max(index, end > 1)] for index in range(table.margin, end)
    )
    return [[value for value in map(_bare, column) if value] for column in columns]


def _bare(cell: str) -> str:
    return cell if isinstance(cell, Native) else cell.replace("\0", "").strip()


def _layout(source: Source, table: Table, values: list[Values], choices: Choices) -> Layout:
    names = _names(source, table, values, choices)
    label = _label(source, names, values, choices)
    column_kinds, reasons = _kinds(source, names, values, label, choices, _jottings(table, values))
    numbers = [values[index] for index, kind in column_kinds.items() if TRAITS[kind].evidence == "number"]
    decimal, doubt = (choices.decimal, None) if choices.decimal else kinds.decimal_mark(numbers, source)
    titles = {line: f"a title: {quote(' '.join(cells))}" for line, cells in table.titles}
    passed = [non_data_rows.note(source.unit, line, what) for line, what in (titles | table.asides).items()]
    if table.doubtful:
        place = f"{source.unit.capitalize()} {table.start - 1}"
        passed.append(f"{place} was taken as the header. If it is an example, say that there is no header.")
    return Layout(
        source=source,
        header=table.heading is not None,
        decimal=decimal,
        names=tuple(names),
        columns=tuple(Column(names[index], kind) for index, kind in column_kinds.items()),
        label=None if label is None else names[label],
        start=table.start,
        margin=table.margin,
        heading=tuple(table.heading or ()) if source.names is None else (),
        asides=table.asides,
        warnings=[*source.notes, *passed, *filter(None, [doubt])],
        remarks=reasons,
    )


def _jottings(table: Table, values: list[Values]) -> set[int]:
    """The columns with no name and few values, such as a remark typed beside the table."""
    most = max(map(len, values))
    named = enumerate(table.heading or ())
    return {index for index, name in named if not name.strip() and len(values[index]) < most / 2}


def _names(source: Source, table: Table, values: list[Values], choices: Choices) -> list[str]:
    if table.heading is not None and source.label is None:
        names = unique([unescape(name) if source.separator else name for name in table.heading])
    else:
        names = unique(_by_position(source, table, values, choices))
    for index, new in {find(old, names): new for old, new in choices.renames.items()}.items():
        # The column that had the name gives it up.
        names = [f"{name[:180]} (in the file)" if key(name) == key(new) else name for name in names]
        names[index] = new
    names = unique(names)
    for wanted in filter(None, [*(column.name for column in choices.expected), choices.expected_label]):
        if (found := position(wanted, names)) is not None:
            names[found] = wanted
    return names


def _by_position(source: Source, table: Table, values: list[Values], choices: Choices) -> list[str]:
    """Names for a file that has none of its own."""
    expected = [column.name for column in choices.expected]
    features = [column.name for column in choices.expected if column.is_feature]
    label = choices.expected_label or "label"
    if source.names is not None:
        if len(features) == 1 and source.format != "arff":
            return [label if name == source.label else features[0] for name in source.names]
        return list(source.names)
    for wanted in filter(None, (expected, features)):
        if table.width == len(wanted):
            return wanted
        if table.width == len(wanted) + 1:
            first = kinds.likeliest_label([""] * table.width, values, [0, len(wanted)]) == 0
            return [label, *wanted] if first and not choices.expected[0].is_category else [*wanted, label]
    if expected and not choices.renames:
        raise Refusal(
            f"The file has no header, and its {table.width} columns do not match {listed(expected)}. "
            "Add a header that names them."
        )
    return [""] * table.width


def _label(source: Source, names: list[str], values: list[Values], choices: Choices) -> int | None:
    if choices.unlabelled:
        return None
    if choices.label:
        if len(names) == 1:
            find(choices.label, names)
            raise Refusal(f"The file has only the column {quote(names[0])}, so it cannot be the label.")
        return find(choices.label, names)
    if len(names) == 1:
        return None
    taken = {column.name for column in choices.expected}
    free = [index for index, name in enumerate(names) if name not in taken]
    for name in filter(None, (choices.expected_label, source.label)):
        if (found := position(name, names)) in free:
            return found
    given = {find(name, names) for name in choices.kinds}
    free = [index for index in free if index not in given]
    named = kinds.named_label(names, free)
    if named is not None or choices.expected:
        return named
    return kinds.likeliest_label(names, values, free)


def _kinds(
    source: Source,
    names: Sequence[str],
    values: list[Values],
    label: int | None,
    choices: Choices,
    jottings: set[int],
) -> tuple[dict[int, Kind], list[str]]:
    expected = {column.name: column.kind for column in choices.expected}
    given = {find(name, names): kind for name, kind in choices.kinds.items()}
    declared = dict(enumerate(source.kinds))
    column_kinds: dict[int, Kind] = {}
    notes = []
    for index, name in enumerate(names):
        if index == label:
            continue
        kind = given.get(index) or expected.get(name) or declared.get(index)
        if kind and TRAITS[kind].date_order:
            present = [value for value in values[index] if not is_missing(value)]
            if index in given:
                kind = date_order.settled_kind(name, present, kind)
            notes += filter(None, [date_order.doubt(name, present, kind)])
        if kind is None and index in jottings:
            kind = "ignore"
        elif kind is None:
            kind, reason = kinds.kind_of(name, values[index], alone=len(names) - (label is not None) == 1)
            if reason:
                start = "ignored" if kind == "ignore" else f"a {kind}"
                notes.append(f"{quote(name)} starts as {start} because {reason}.")
        column_kinds[index] = kind
    return column_kinds, notes


def _with_preview(layout: Layout, body: list[Record], limits: Limits) -> Layout:
    maker = RowMaker(layout, limits)
    rows, bad = maker.make(body)
    notes = [*layout.remarks, *maker.warnings()]
    notes += map(lookalike_note, lookalikes(row.label for row in rows if row.label)[:5])
    if bad:
        notes.append(f"{len(bad):,} of the first {len(body):,} rows cannot be read, such as {bad[0]}.")
    return replace(layout, preview=rows[:PREVIEW_ROWS], remarks=notes)
