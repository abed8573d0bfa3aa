"""From a sample of a file and the user's choices to a Layout."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path

from classifier.columns import KINDS
from classifier.errors import Refusal
from classifier.tabular import formats, naming, several_labels
from classifier.tabular.guess import column_uses, kinds, label, non_data_rows
from classifier.tabular.guess.header import Table, locate
from classifier.tabular.guess.kinds import Values
from classifier.tabular.guess.label import Sample
from classifier.tabular.layout import Choices, Layout, Sought
from classifier.tabular.limits import MAX_NAME, Limits
from classifier.tabular.names import (
    key,
    listed,
    lookalike_note,
    lookalikes,
    quote,
    tidy,
)
from classifier.tabular.reading import NO_EXAMPLES
from classifier.tabular.rows import RowMaker
from classifier.tabular.source import Broken, Record, Source, take

PREVIEW_ROWS = 10
VARIES_WITHIN = 500_000  # rows


def inspect(path: Path, name: str, choices: Choices, limits: Limits) -> Layout:
    """What the file at `path`, which the user calls `name`, seems to hold."""
    _check(choices)
    status = path.stat()
    limits.check_file(status.st_size)
    if formats.is_zip(path):
        stamp = status.st_size, status.st_mtime_ns
        source, sample = _zip_sample(path, stamp, choices.sheet, choices.sought(), choices.encoding, limits)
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
    rows = _whole_rows(body, table)
    values: list[Values] = [[cell for cell in column if cell] for column in zip(*rows, strict=True)] or [
        []
    ] * table.width
    varies = cache(partial(_varies_later, path, source, table, body, limits))
    written = naming.in_file(source, table, values, choices)
    names = naming.as_expected(written, choices)
    choices = naming.with_choices_renamed(choices, written, names)
    layout = _layout(source, table, Sample(names, rows, values, varies), choices)
    read_as = {own: name for own, name in zip(written, names, strict=True) if key(own) != key(name)}
    return _with_preview(replace(layout, read_as=read_as), body, limits)


def _sample(path: Path, name: str, choices: Choices, limits: Limits) -> tuple[Source, list[Record]]:
    with path.open("rb") as file:
        source = formats.probe(file, name, choices, limits)
        return source, take(formats.records(file, source, limits))


@lru_cache(maxsize=2)
def _zip_sample(
    path: Path,
    stamp: tuple[int, int],
    sheet: str | None,
    sought: Sought,
    encoding: str | None,
    limits: Limits,
) -> tuple[Source, list[Record]]:
    """A workbook is read whole to get its first rows, and each correction in a preview needs them again."""
    with path.open("rb") as file:
        source = formats.probe_zip(file, Choices(sheet=sheet, encoding=encoding), sought, limits)
        return source, take(formats.records(file, source, limits))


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
    asides = {} if source.invented else non_data_rows.foot(sample, lambda: sample)
    return Table([], list(source.names), 0, 0, len(source.names), asides)


def _whole_rows(body: list[Record], table: Table) -> list[list[str]]:
    """The records that fit the table, at its width, with their cells trimmed."""
    end = table.margin + table.width
    fitting = [cells for _, cells in body if not isinstance(cells, Broken) and not any(cells[end:])]
    rows = [cells[table.margin : end] for cells in fitting if len(cells) >= min(end, 2)]
    return [[*map(_bare, row), *[""] * (table.width - len(row))] for row in rows]


def _bare(cell: str) -> str:
    return cell.replace("\0", "").strip() if type(cell) is str else cell


def _varies_later(
    path: Path, source: Source, table: Table, body: list[Record], limits: Limits, index: int
) -> bool:
    """Whether a column has a second value. A file that is sorted by its label starts with only one."""
    place = table.margin + index
    seen: set[str] = set()
    with path.open("rb") as file:
        for line, cells in islice(formats.records(file, source, limits), VARIES_WITHIN):
            if (
                line >= body[0][0]
                and line not in table.asides
                and not any(cells[table.margin + table.width :])
            ):
                seen.update(filter(None, map(_bare, cells[place : place + 1])))
            if len(seen) > 1:
                return True
    return False


def _layout(source: Source, table: Table, sample: Sample, choices: Choices) -> Layout:
    names = sample.names
    unused = column_uses.unused(table, sample, choices)
    chosen = label.choose(sample, choices, source.label, set(unused))
    flags = tuple(names[index] for index in chosen.flags.indexes) if chosen.flags else ()
    uses = column_uses.decide(source, sample, chosen, choices, unused)
    numbers = [sample.values[index] for index, column in uses.columns.items() if column.is_number]
    decimal, doubt = (choices.decimal, None) if choices.decimal else kinds.decimal_mark(numbers, source)
    label_cells = label.cells_of(sample, chosen)
    if choices.yes_no and chosen.index is None and not chosen.is_spread:
        raise Refusal(f"To ask about {quote(choices.yes_no)}, choose the column that holds the labels.")
    has_several = choices.yes_no or several_labels.first_among(label_cells)
    return Layout(
        source=source,
        header=table.heading is not None,
        decimal=decimal,
        names=tuple(names),
        columns=tuple(uses.columns.values()),
        label=label.name_of(sample, chosen, choices),
        start=table.start,
        margin=table.margin,
        heading=tuple(table.heading or ()) if source.names is None else (),
        asides=table.asides,
        warnings=[
            *source.notes,
            *_assumptions(source, table),
            *filter(None, [doubt]),
            *label.warnings(sample, chosen, label_cells, choices),
        ],
        remarks=[*chosen.notes, *uses.notes],
        flags=flags,
        is_one_hot=chosen.is_spread,
        yes_no=choices.yes_no,
        single_labels=several_labels.commonest(label_cells) if has_several else (),
        unordered=uses.unordered,
        removed=tuple(column.name for column in choices.removed if column.name in names),
        former_labels=choices.former_labels,
    )


def _assumptions(source: Source, table: Table) -> Iterator[str]:
    """What was passed over, shortened or only guessed at the top and the foot of the table."""
    titles = {line: f"a title: {quote(' '.join(cells))}" for line, cells in table.titles}
    for line, what in (titles | table.asides).items():
        yield non_data_rows.note(source.unit, line, what)
    if table.doubtful and table.heading is None:
        place = f"{source.unit.capitalize()} {table.start}"
        yield f"{place} was taken as an example. If it names the columns, say that it is the header."
    elif table.doubtful:
        place = f"{source.unit.capitalize()} {table.start - 1}"
        yield f"{place} was taken as the header. If it is an example, say that there is no header."
    if long := [name for name in table.heading or () if len(tidy(name)) > MAX_NAME]:
        yield f"A column's name is shortened to the limit of {MAX_NAME} characters: {listed(long, 3)}."


def _with_preview(layout: Layout, body: list[Record], limits: Limits) -> Layout:
    maker = RowMaker(layout, limits)
    rows, bad = maker.make(body)
    notes = [f"The column {quote(own)} is read as {quote(name)}." for own, name in layout.read_as.items()]
    notes += [*layout.remarks, *maker.warnings()]
    notes += map(lookalike_note, lookalikes(row.label for row in rows if row.label)[:5])
    if bad:
        notes.append(f"{len(bad):,} of the first {len(body):,} rows cannot be read, such as {bad[0]}.")
    counts = Counter(row.label for row in rows if row.label)
    if layout.yes_no and layout.yes_no not in counts:
        notes.append(f"None of the first {len(body):,} rows has the label {quote(layout.yes_no)}.")
    return replace(
        layout, preview=rows[:PREVIEW_ROWS], remarks=notes, label_counts=dict(counts.most_common())
    )
