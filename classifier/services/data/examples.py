"""Changing examples one at a time. The caller names the row that it saw, so nothing is overwritten unseen."""

from collections.abc import Sequence

from classifier.columns import Cells
from classifier.errors import Conflict
from classifier.models import Change, Dataset, Example, Origin, User
from classifier.models.datasets import encode_cells, encode_written
from classifier.services import cleaning
from classifier.services.data import revisions


def add(
    dataset: Dataset,
    rows: Sequence[tuple[Cells, str | None]],
    *,
    user: User | None,
    written: Sequence[Cells] = (),
    origin: Origin = Origin.TYPED,
    sender: str | None = None,
    message_digest: str | None = None,
) -> list[Example]:
    """Add examples as one revision. Each row is (cells, label), with cells from `services.cells`.

    `written` has each row's cells as they were given, before their numbers were read.
    """
    written = written or [cells for cells, _ in rows]
    summary = "Added an example" if len(rows) == 1 else f"Added {len(rows):,} examples"
    with revisions.change(dataset, Change.Kind.ADD, summary, user=user) as change:
        numbers = revisions.take_numbers(dataset, len(rows))
        return Example.objects.bulk_create(
            Example(
                dataset=dataset,
                number=number,
                cells_json=encode_cells(cells),
                written_json=encode_written(cells, as_written),
                label=cleaning.clean_label(label),
                origin=origin,
                sender=sender,
                message_digest=message_digest,
                added=change.revision,
            )
            for number, (cells, label), as_written in zip(numbers, rows, written, strict=True)
        )


def relabel(seen: Example, label: str | None, *, user: User | None) -> Example:
    """Give an example another label, or none."""
    label = cleaning.clean_label(label)
    summary = f"Labelled example {seen.number} “{label}”" if label else f"Unlabelled example {seen.number}"
    if seen.label:
        summary += f" (was “{seen.label}”)"
    return _replace(seen, seen.cells_json, label, Change.Kind.RELABEL, summary, user, seen.written_json)


def edit(
    seen: Example, cells: Cells, label: str | None, *, user: User | None, written: Cells = ()
) -> Example:
    """Replace an example's cells and label. Without `written`, an unchanged cell keeps its spelling."""
    written_json = encode_written(cells, written or _spelled_as_before(seen, cells))
    summary = f"Edited example {seen.number}"
    return _replace(
        seen, encode_cells(cells), cleaning.clean_label(label), Change.Kind.EDIT, summary, user, written_json
    )


def _spelled_as_before(seen: Example, cells: Cells) -> Cells:
    spellings = dict(zip(enumerate(seen.cells), seen.written, strict=True))
    return [spellings.get((place, cell), cell) for place, cell in enumerate(cells)]


def delete(seen: Example, *, user: User | None) -> None:
    """Delete an example. It stays in the history."""
    summary = f"Deleted example {seen.number}"
    with revisions.change(seen.dataset, Change.Kind.DELETE, summary, user=user) as change:
        retire(seen, change)


def _replace(
    seen: Example,
    cells_json: str,
    label: str | None,
    kind: Change.Kind,
    summary: str,
    user: User | None,
    written_json: str | None = None,
) -> Example:
    if (cells_json, written_json, label) == (seen.cells_json, seen.written_json, seen.label):
        require_live(seen)
        return seen
    with revisions.change(seen.dataset, kind, summary, user=user) as change:
        retire(seen, change)
        return Example.objects.create(
            dataset=seen.dataset,
            number=seen.number,
            cells_json=cells_json,
            written_json=written_json,
            label=label,
            origin=seen.origin if seen.label or not label else _origin_of_first_label(seen),
            added=change.revision,
            **seen.source,
        )


def _origin_of_first_label(unlabelled: Example) -> str:
    handout = unlabelled.dataset.handouts.filter(number=unlabelled.number).first()
    return handout.origin if handout else Origin.PICKED


def retire(seen: Example, change: Change) -> None:
    """Take a row out of the dataset, as of this change."""
    require_live(seen)
    Example.objects.filter(pk=seen.pk).update(retired=change.revision)


def require_live(seen: Example) -> None:
    """Raise a Conflict that says who came first, unless this row is still the example's live one."""
    live = Example.objects.live(seen.dataset).filter(number=seen.number).first()
    if live and live.pk == seen.pk:
        return
    seen.refresh_from_db(fields=["retired"])
    change = seen.dataset.changes.filter(revision=live.added if live else seen.retired or 0).first()
    who = change.user if change and change.user else "Someone"
    if live is None:
        raise Conflict(f"{who} deleted example {seen.number} first. Your change was not saved.")
    if live.label == seen.label:
        raise Conflict(f"{who} changed example {seen.number} first. Your change was not saved.")
    now = f"is now labelled {live.label}" if live.label else "now has no label"
    raise Conflict(f"{who} changed example {seen.number} first: it {now}. Your change was not saved.")
