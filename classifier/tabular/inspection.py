"""From a sample of a file and the user's choices to a Layout."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path

from classifier.columns import KINDS
from classifier.errors import Refusal
from classifier.tabular import formats, naming
from classifier.tabular.answers import accepted
from classifier.tabular.answers.questions import Asked, marked_columns
from classifier.tabular.guess import column_uses, kinds, label, non_data_rows, questions
from classifier.tabular.guess.header import Table, locate
from classifier.tabular.guess.kinds import Values
from classifier.tabular.guess.label import Sample
from classifier.tabular.layout import Choices, Layout, Sought
from classifier.tabular.limits import MAX_NAME, Limits
from classifier.tabular.names import key, listed, quote, tidy
from classifier.tabular.preview import with_preview
from classifier.tabular.reading import NO_EXAMPLES
from classifier.tabular.source import Broken, Record, Source, take

VARIES_WITHIN = 500_000  # rows


def inspect(path: Path, name: str, choices: Choices, limits: Limits) -> Layout:
    """What the file at `path`, which the user calls `name`, seems to hold."""
    _check(choices)
    choices = _simplified(choices)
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
    stated = _stated_questions(source, table)
    marks = accepted.find(written, values)
    layout = _layout(source, table, Sample(names, rows, values, varies), choices, stated, marks)
    read_as = {own: name for own, name in zip(written, names, strict=True) if key(own) != key(name)}
    return with_preview(replace(layout, read_as=read_as), body, choices, [names[at] for at in stated], limits)


def _simplified(choices: Choices) -> Choices:
    """A single question that is only a column of labels is the same choice as `label`."""
    match choices.questions:
        case [Asked(column, ticks=(), several=False, name="")]:
            return replace(choices, label=column, questions=())
        case [_, *_] if choices.one_hot or choices.yes_no:
            raise Refusal("A yes/no or one-hot label cannot be combined with other questions.")
    return choices


def _stated_questions(source: Source, table: Table) -> dict[int, bool]:
    """The columns that the file itself calls questions, and whether each takes several labels."""
    named = {(source.names or ()).index(name): several for name, several in source.questions}
    return named or marked_columns(table.heading or ())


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


def _layout(
    source: Source,
    table: Table,
    sample: Sample,
    choices: Choices,
    stated: dict[int, bool],
    marks: dict[int, int],
) -> Layout:
    names = sample.names
    unused = column_uses.unused(table, sample, choices)
    unused |= dict.fromkeys(marks.values(), "it only marks the answers that are not a person's")
    chosen = questions.choose(sample, choices, source.label, stated, set(unused))
    single = chosen.single
    flags = tuple(names[index] for index in single.flags.indexes) if single.flags else ()
    uses = column_uses.decide(source, sample, chosen, choices, unused)
    numbers = [sample.values[index] for index, column in uses.columns.items() if column.is_number]
    decimal, doubt = (choices.decimal, None) if choices.decimal else kinds.decimal_mark(numbers, source)
    if choices.yes_no and not chosen.questions:
        raise Refusal(f"To ask about {quote(choices.yes_no)}, choose the column that holds the labels.")
    return Layout(
        source=source,
        header=table.heading is not None,
        decimal=decimal,
        names=tuple(names),
        columns=tuple(uses.columns.values()),
        questions=tuple(
            replace(each, marks=marks.get(names.index(each.columns[0]))) for each in chosen.questions
        ),
        start=table.start,
        margin=table.margin,
        heading=tuple(table.heading or ()) if source.names is None else (),
        asides=table.asides,
        warnings=[
            *source.notes,
            *_assumptions(source, table),
            *filter(None, [doubt]),
            *label.warnings(sample, single, choices),
        ],
        remarks=[*single.notes, *uses.notes],
        flags=flags,
        yes_no=choices.yes_no,
        unordered=uses.unordered,
        removed=tuple(column.name for column in choices.removed if column.name in names),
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
