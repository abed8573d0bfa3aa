"""An import's rows, from the file into the table of examples, a short transaction at a time."""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from operator import itemgetter

from classifier import tabular
from classifier.columns import Cells
from classifier.errors import Refusal
from classifier.models import Change, Example, bulk
from classifier.models.datasets import encode_cells
from classifier.services import cleaning, uploads
from classifier.services.background.attempts import Attempt
from classifier.services.data import revisions
from classifier.services.files.import_answers import Answers, AnswerWriter, Origins
from classifier.services.files.import_columns import Plan
from classifier.services.files.skipped_rows import SkippedRows
from classifier.tabular import reading
from classifier.tabular.answers.cells import TOO_MANY


def write(
    attempt: Attempt,
    change: Change,
    layout: tabular.Layout,
    plan: Plan,
    answer_writer: AnswerWriter,
    skipped: SkippedRows | None,
) -> Sequence[str]:
    """Stores the rows under the change. Gives the reader's last warnings.

    A bad row goes to `skipped`. Without that, it stops the import.
    """
    arrange = _arranger(plan)
    spell = _speller(arrange, layout)
    cells: list[str] = []
    written: list[str | None] = []
    answers: list[Answers] = []
    origins: list[Origins] = []
    rows_read = characters = 0
    with uploads.local_path(uploads.upload_for(attempt.job)) as path:
        for batch in tabular.read(path, layout, cleaning.for_files(), brief=True):
            if skipped:
                skipped.add(batch.bad)
            elif batch.bad:
                attempt.record(result={"bad_row": batch.bad[0].line})
                raise Refusal(_stopped_at(batch.bad[0]))
            arranged = [arrange(row.cells) for row in batch.rows]
            cells += arranged
            written += spell(batch.rows)
            answers += [row.answers for row in batch.rows]
            origins += answer_writer.origins(batch.rows)
            rows_read += len(batch.rows) + len(batch.bad)
            characters += sum(map(len, arranged))
            if rows_read >= reading.BATCH_ROWS or characters >= reading.BATCH_CHARACTERS:
                _store(attempt, change, cells, written, answers, origins, answer_writer)
                attempt.progress("Importing examples", batch.progress)
                rows_read = characters = 0
    _store(attempt, change, cells, written, answers, origins, answer_writer)
    attempt.progress("Importing examples", 1)
    return batch.warnings


def _store(
    attempt: Attempt,
    change: Change,
    cells: list[str],
    written: list[str | None],
    answers: list[Answers],
    origins: list[Origins],
    answer_writer: AnswerWriter,
) -> None:
    """Inserts the examples, and empties the lists."""
    with attempt.fenced():
        numbers = revisions.take_numbers(change.dataset, len(cells))
        fields: dict[str, Iterable[object]] = {
            "dataset_id": repeat(change.dataset_id),
            "added": repeat(change.revision),
            "number": numbers,
            "cells_json": cells,
            **answer_writer.fields(answers, origins),
        }
        if any(written):
            fields["written_json"] = written
        bulk.insert(Example, list(fields), list(zip(*fields.values(), strict=False)))
    cells.clear()
    written.clear()
    answers.clear()
    origins.clear()


def _speller(
    arrange: Callable[[Cells], str], layout: tabular.Layout
) -> Callable[[Sequence[tabular.Row]], list[str | None]]:
    """A function from rows to their `written_json`, which most rows do without."""
    in_file = {
        place: layout.names.index(column.name)
        for place, column in enumerate(layout.columns)
        if column.is_number
    }
    if not in_file:
        return lambda rows: [None] * len(rows)
    numbers_read = itemgetter(*in_file)
    numbers_written = itemgetter(*in_file.values())

    def as_written(row: tabular.Row) -> str | None:
        if numbers_read(row.cells) == numbers_written(row.raw):
            return None
        cells = list(row.cells)
        for place, source in in_file.items():
            if (cell := row.raw[source]) and not cell.isspace():
                cells[place] = cell
        return arrange(cells)

    return lambda rows: list(map(as_written, rows))


def _arranger(plan: Plan) -> Callable[[Cells], str]:
    """A function from a row's cells in the file's order to their stored form in the dataset's."""
    sources = {place: index for index, place in enumerate(plan.places)}
    places = [sources.get(place) for place in range(plan.width)]
    if places == list(range(len(sources))):
        return encode_cells
    return lambda cells: encode_cells([None if place is None else cells[place] for place in places])


def _stopped_at(row: tabular.BadRow) -> str:
    message = f"Nothing was imported, because of {row}"
    if row.reason.startswith(TOO_MANY):
        return f"{message}. Or import the labels as a question that takes several."
    return message
