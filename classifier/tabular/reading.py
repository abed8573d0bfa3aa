"""A whole file as batches of rows, within the limits."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import repeat
from pathlib import Path

from classifier.errors import Refusal
from classifier.tabular import formats
from classifier.tabular.answers.blanks import BlankSettler
from classifier.tabular.answers.questions import labels_in
from classifier.tabular.guess import lists, non_data_rows
from classifier.tabular.layout import BadRow, Batch, Layout, Row
from classifier.tabular.limits import MAX_NAME, Limits
from classifier.tabular.names import quote
from classifier.tabular.rows import RowMaker
from classifier.tabular.source import Broken, Record, Records, is_empty

NO_EXAMPLES = "The file has no examples."
BATCH_ROWS = 5_000
BATCH_CHARACTERS = 4_000_000
CHUNK_ROWS = 200  # so few that records die young, which halves the garbage collector's work

Chunks = Iterator[tuple[list[Record], int, bool]]


def read(
    path: Path,
    layout: Layout,
    limits: Limits,
    lenient: bool = False,
    blank_rows: bool = False,
    brief: bool = False,
) -> Iterator[Batch]:
    """Every row that is not empty, in order, in either `rows` or `bad`.

    When lenient, every row is in `rows`, with None for what could not be read and the reason in `problems`.
    With `blank_rows`, so are the empty rows within the table, so that the others keep their places.
    `brief` gives a few rows at a time. Dropping them at once spares the garbage collector.
    """
    size = path.stat().st_size
    limits.check_file(size)
    labels: list[set[str]] = [set() for _ in layout.questions]
    settler = BlankSettler(layout.questions, layout.witnesses)
    progress = 0.0
    maker = RowMaker(layout, limits)
    with path.open("rb") as file:
        records = formats.records(file, layout.source, limits)
        chunks = _chunks(_with_blank_rows(records, layout) if blank_rows else records, layout, lenient)
        for batch, line in _batches(chunks, maker, path, lenient, 1 if brief else BATCH_ROWS):
            height = layout.source.height
            done = 1.0 if line is None else line / height if height else file.tell() / size
            progress = min(max(progress, done), 1.0)
            if lenient:
                batch = replace(batch, bad=[], problems={row.line: row.reason for row in batch.bad})
            else:
                for index, seen in enumerate(labels):
                    _check_labels(batch.rows, index, seen, layout, limits)
            rows = settler.settle(batch.rows, is_last=line is None)
            if line is None:
                late = [*settler.warnings(), *_late_lists(layout, labels)]
                batch = replace(batch, warnings=[*batch.warnings, *late])
            yield replace(batch, rows=rows, progress=progress)


def _batches(
    chunks: Chunks, maker: RowMaker, path: Path, lenient: bool, fewest: int
) -> Iterator[tuple[Batch, int | None]]:
    """Each batch, with the number of the record after it if there is one."""
    rows: list[Row] = []
    bad: list[BadRow] = []
    warnings = []
    count = held = 0
    for chunk, weight, last in chunks:
        if len(rows) + len(bad) >= fewest or held >= BATCH_CHARACTERS:
            yield Batch(rows, bad, 0), chunk[0][0]
            rows, bad, held = [], [], 0
        if last and (foot := _foot(path, chunk, maker.layout, maker.limits)):
            chunk = [kept for record in chunk if (kept := _unless_aside(record, foot, lenient))]
            warnings += [non_data_rows.note(maker.layout.source.unit, *each) for each in foot.items()]
        count, held = count + len(chunk), held + weight
        maker.limits.check_examples(count)
        made, refused = maker.make(chunk, lenient) if chunk else ([], [])
        rows += made
        bad += refused
    if not count:
        raise Refusal(NO_EXAMPLES)
    yield Batch(rows, bad, 1, warnings=[*warnings, *maker.warnings()]), None


def _foot(path: Path, last: list[Record], layout: Layout, limits: Limits) -> dict[int, str]:
    """The totals of a long table, and the notes below them, which the preview does not see."""

    def read_table() -> Records:
        with path.open("rb") as file:
            records = formats.records(file, layout.source, limits)
            yield from (record for record in records if record[0] >= layout.start)

    return {} if layout.source.invented else non_data_rows.foot(last, read_table)


def _unless_aside(record: Record, asides: Mapping[int, str], lenient: bool) -> Record | None:
    """A record that is no example is left out or, when lenient, says what it is."""
    line, cells = record
    if line not in asides:
        return record
    return (line, Broken(cells, f"it is {asides[line]}")) if lenient else None


class _Kept(list[str]):
    """The cells of an empty row that keeps its place."""


def _is_no_row(cells: list[str]) -> bool:
    """Old programs end a file with Ctrl-Z."""
    if cells and cells[0][:1].isalnum():  # most rows, settled without joining their cells
        return False
    return not isinstance(cells, _Kept) and (is_empty(cells) or "".join(cells) == "\x1a")


def _with_blank_rows(records: Records, layout: Layout) -> Records:
    """The table's records, with each empty one marked as kept. Those below a table of cells are left out."""
    blank = _Kept([""] * (layout.margin + len(layout.names)))
    expected = layout.start  # the first number after the last row that held anything
    is_sheet = layout.format == "xlsx"
    waiting = 0
    for line, cells in records:
        if line < layout.start:
            continue
        if not _is_no_row(cells):
            # A sheet's reader gives no empty rows, and a delimited record may span several lines.
            first = expected if is_sheet else line - waiting
            if first < line:
                yield from zip(range(first, line), repeat(blank))
            yield line, cells
            expected = line + 1
            waiting = 0
        elif layout.source.names is not None:
            yield line, blank
        else:
            waiting += 1


def _chunks(records: Records, layout: Layout, lenient: bool) -> Chunks:
    """The records that are not empty, a few at a time, with their size and whether they are the last."""
    chunk: list[Record] = []
    weight, start, aside = 0, layout.start, layout.asides
    for record in records:
        line, cells = record
        if line < start or _is_no_row(cells):
            continue
        kept = _unless_aside(record, aside, lenient) if line in aside else record
        if kept is None:
            continue
        if len(chunk) >= CHUNK_ROWS + non_data_rows.FOOT_ROWS or weight >= BATCH_CHARACTERS / 4:
            cut = max(len(chunk) - non_data_rows.FOOT_ROWS, 1)  # the last chunk must hold the whole foot
            yield chunk[:cut], weight, False
            chunk, weight = chunk[cut:], 0
        chunk.append(kept)
        weight += len("".join(cells)) + 16 * len(cells)
    if chunk:
        yield chunk, weight, True


def _late_lists(layout: Layout, labels: list[set[str]]) -> Iterator[str]:
    """A file may begin to list labels only after the rows that the preview saw."""
    for question, first, seen in zip(layout.questions, layout.counts, labels, strict=False):
        if question.several or layout.yes_no or lists.first_list(first.labels):
            continue
        if cell := lists.first_list(sorted(seen)):
            yield question.list_warning(cell)


def _check_labels(rows: list[Row], index: int, seen: set[str], layout: Layout, limits: Limits) -> None:
    """Refuses too many labels, or too long a one, for the question at that index."""
    answers = {row.answers[index] for row in rows}
    new = {label for answer in answers for label in labels_in(answer)} - seen
    seen |= new
    question = f"Is {quote(layout.questions[index].columns[0])} the right label column?"
    if too_long := {label for label in new if len(label) > MAX_NAME}:
        line = next(row.line for row in rows if too_long.intersection(labels_in(row.answers[index])))
        place = f"{layout.source.unit} {line}"
        raise Refusal(f"{place}: the label is longer than the limit of {MAX_NAME} characters. {question}")
    if len(seen) > limits.labels:
        raise Refusal(f"The file has more than the limit of {limits.labels:,} labels. {question}")
