"""Changing a column's kind. The cells of a number column are always spelled as float() reads them."""

import json
from collections.abc import Callable

from classifier import dates
from classifier.columns import TRAITS, Column, Kind
from classifier.errors import Refusal
from classifier.models import Change, Dataset, Example, Job, User, bulk
from classifier.models.datasets import SOURCE_FIELDS, ExampleQuerySet, encode_cells, encode_written
from classifier.services.background.attempts import Attempt
from classifier.services.data import drafts
from classifier.services.data.drafts import Batch, Draft
from classifier.services.data.searching import Cell
from classifier.tabular import numbers
from classifier.tabular.guess import date_order
from classifier.tabular.layout import Mark
from classifier.tabular.names import quote

DATES_SAMPLED = 5_000


def change(
    dataset: Dataset,
    index: int,
    kind: Kind,
    *,
    decimal: Mark = ".",
    user: User | None,
    attempt: Attempt | None = None,
) -> Change:
    """Change a column's kind. Only a change to or from number touches the cells."""
    with drafts.write(dataset, Change.Kind.COLUMNS, user=user, attempt=attempt) as draft:
        column = require_changeable(dataset, index, kind)
        assign(dataset, index, kind, draft.change)
        draft.change.summary = f"Changed the kind of “{column.name}” from {column.kind} to {kind}"
        if dataset.columns[index].is_number:
            _respell(draft, index, decimal)
        elif column.is_number:
            _restore_spellings(draft, index)
        if TRAITS[kind].date_order == "unstated":
            _require_plain_dates(draft.change, index)
    return draft.change


def shown_column(dataset: Dataset, index: int) -> Column:
    """Give the column at this place, or refuse if it has been removed."""
    if index not in dataset.shown_columns:
        raise Refusal("That column has been removed.")
    return dataset.shown_columns[index]


def require_changeable(dataset: Dataset, index: int, kind: Kind) -> Column:
    """Give the column as it is, or refuse if it cannot be given this kind now."""
    column = shown_column(dataset, index)
    if column.kind == kind:
        raise Refusal(f"The kind of “{column.name}” is already {kind}.")
    require_no_import(dataset)
    return column


def require_no_import(dataset: Dataset) -> None:
    """Refuse to change the columns while a file is being fitted to them."""
    if dataset.jobs.active().filter(kind=Job.Kind.IMPORT).exists():
        raise Refusal("A file is being imported with the present columns. Try again when it has finished.")


def assign(dataset: Dataset, index: int, kind: Kind, made: Change) -> None:
    """Give a column its new kind, and note the old one in the change."""
    require_no_import(dataset)
    made.details["column"] = {"index": index, "from": dataset.columns[index].kind, "to": kind}
    dataset.columns_json[index]["kind"] = kind


def _respell(draft: Draft, index: int, decimal: Mark) -> None:
    """Rewrite a column's cells as float() reads them, or refuse at the first that is no number."""
    name = draft.change.dataset.columns[index].name

    def read(number: int, written: str) -> str | None:
        try:
            return numbers.respell(written, decimal)
        except Refusal as refusal:
            raise Refusal(f"“{name}” cannot be a number column: in example {number}, {refusal}.") from None

    draft.in_batches(
        "Reading the numbers", lambda batch: _read_again(batch.live(), index, read, draft.change)
    )


def _restore_spellings(draft: Draft, index: int) -> None:
    """Make the cells of a column that has stopped being a number what was written."""

    def restore(batch: Batch) -> None:
        _read_again(batch.live().exclude(written_json=None), index, lambda _, written: written, draft.change)

    draft.in_batches("Putting back what was written", restore)


def _read_again(
    rows: ExampleQuerySet, index: int, read: Callable[[int, str], str | None], made: Change
) -> None:
    """Replace each row whose cell is not what `read` makes of the example's number and what was written."""
    successors = {}
    copied = ("number", "cells_json", "written_json", "label", "origin", *SOURCE_FIELDS)
    for pk, number, cells_json, written_json, *unchanged in rows.order_by("number").values_list(
        "pk", *copied
    ):
        cells = json.loads(cells_json)
        written = json.loads(written_json) if written_json else list(cells)
        if index >= len(cells) or written[index] is None:
            continue
        cell = read(number, written[index])
        if cell != cells[index]:
            cells[index] = cell
            spelled = (encode_cells(cells), encode_written(cells, written))
            successors[pk] = (made.dataset_id, made.revision, number, *spelled, *unchanged)
    Example.objects.filter(pk__in=successors).update(retired=made.revision)
    bulk.insert(Example, ("dataset_id", "added", *copied), [*successors.values()])


def check_numbers(draft: Draft, index: int, *, only_restored: bool = False) -> None:
    """Apply `require_numbers` to the examples as an undo leaves them, or to those that it has restored."""
    made = draft.change

    def check(batch: Batch) -> None:
        require_numbers(made.dataset, batch.added_by(made) if only_restored else batch.live(), index)

    draft.in_batches("Checking the numbers", check)


def require_numbers(dataset: Dataset, examples: ExampleQuerySet, index: int) -> None:
    """Refuse an undo that would bring words back into a number column."""
    for number, cell in examples.order_by("number").values_list("number", Cell(index)).iterator():
        if cell and (cell.strip("0123456789+-.eE") or not numbers.reading(cell, ".")):
            raise Refusal(
                f"Nothing was undone: example {number} would have {quote(cell)} in the number column "
                f"“{dataset.columns[index].name}”. Change the column's kind, or that example, first."
            )


def _require_plain_dates(made: Change, index: int) -> None:
    """Refuses a column whose first dates can be read in two ways."""
    cells = Batch(made).live().order_by("number").values_list(Cell(index), flat=True)
    written = list(filter(None, cells[:DATES_SAMPLED]))
    if dates.first_ambiguous(written):
        raise Refusal(
            f"In “{made.dataset.columns[index].name}”, {date_order.question(written)}. "
            "Choose “Date, day first” or “Date, month first”."
        )
