"""Changing examples one at a time. The caller names the row that it saw, so nothing is overwritten unseen."""

from collections.abc import Sequence
from typing import Any

from classifier.columns import Cells
from classifier.errors import Conflict
from classifier.models import Change, Dataset, Example, Origin, Question, User
from classifier.models.datasets import encode_cells, encode_written
from classifier.services.data import revisions
from classifier.services.data.questions import answering, answers
from classifier.services.data.questions.answering import Given


def add(
    dataset: Dataset,
    rows: Sequence[tuple[Cells, str | Given | None]],
    *,
    user: User | None,
    written: Sequence[Cells] = (),
    origin: Origin = Origin.TYPED,
    sender: str | None = None,
    message_digest: str | None = None,
) -> list[Example]:
    """Add examples as one revision. Each row is (cells, answers), with cells from `services.cells`.

    A bare label answers the first question. `written` has each row's cells as they were given.
    """
    written = written or [cells for cells, _ in rows]
    summary = "Added an example" if len(rows) == 1 else f"Added {len(rows):,} examples"
    with revisions.change(dataset, Change.Kind.ADD, summary, user=user) as change:
        numbers = revisions.take_numbers(dataset, len(rows))
        first = dataset.first_question
        given = [answering.as_given(first, label) for _, label in rows]
        answering.require_asked(dataset, {question for each in given for question in each})
        writer = answering.Writer()
        return Example.objects.bulk_create(
            Example(
                dataset=dataset,
                number=number,
                cells_json=encode_cells(cells),
                written_json=encode_written(cells, as_written),
                **writer.fields(its_answers, origin),
                sender=sender,
                message_digest=message_digest,
                added=change.revision,
            )
            for number, (cells, _), its_answers, as_written in zip(numbers, rows, given, written, strict=True)
        )


def relabel(
    seen: Example, label: str | Given | None, *, user: User | None, origin: Origin | None = None
) -> Example:
    """Give an example other answers, as one revision. A bare label, or none, answers the first question.

    A first answer has the `origin`, or else that with which the queue handed the example out.
    Giving an accepted answer again confirms it.
    """
    given = answering.as_given(seen.dataset.first_question, label)
    changed = answering.differing(seen, given) | answering.confirmed(seen, given)
    if not changed:
        require_live(seen)
        return seen
    with revisions.change(seen.dataset, Change.Kind.RELABEL, _summary(seen, changed), user=user) as change:
        if len(changed) == 1:
            [change.question] = changed
        return _replace(seen, seen.cells_json, seen.written_json, changed, change, origin)


def _summary(seen: Example, changed: dict[Question, answers.Answer]) -> str:
    if not answering.differing(seen, changed):
        return f"Confirmed the accepted label of example {seen.number}"
    if len(changed) > 1 or len(seen.dataset.shown_questions) > 1:
        each = [
            f"{question}: {'unanswered' if answer is None else answering.in_words(answer)}"
            for question, answer in changed.items()
        ]
        return f"Labelled example {seen.number} ({'; '.join(each)})"
    [(question, answer)] = changed.items()
    summary = f"Unlabelled example {seen.number}"
    if answer is not None:
        summary = (
            f"Labelled example {seen.number} {answering.in_words(answer) if answer else 'with no label'}"
        )
    before = answers.Reader(question).answer(seen)
    return summary if before is None else f"{summary} (was {answering.in_words(before)})"


def edit(
    seen: Example, cells: Cells, label: str | Given | None, *, user: User | None, written: Cells = ()
) -> Example:
    """Replace an example's cells and answers. Without `written`, an unchanged cell keeps its spelling."""
    cells_json = encode_cells(cells)
    written_json = encode_written(cells, written or _spelled_as_before(seen, cells))
    changed = answering.differing(seen, answering.as_given(seen.dataset.first_question, label))
    if not changed and (cells_json, written_json) == (seen.cells_json, seen.written_json):
        require_live(seen)
        return seen
    with revisions.change(
        seen.dataset, Change.Kind.EDIT, f"Edited example {seen.number}", user=user
    ) as change:
        return _replace(seen, cells_json, written_json, changed, change)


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
    written_json: str | None,
    given: Given,
    change: Change,
    origin: Origin | None = None,
) -> Example:
    answering.require_asked(seen.dataset, given)
    retire(seen, change)
    return Example.objects.create(
        dataset=seen.dataset,
        number=seen.number,
        cells_json=cells_json,
        written_json=written_json,
        added=change.revision,
        **_answered(seen, given, origin),
        **seen.source,
    )


def _answered(seen: Example, given: Given, origin: Origin | None) -> dict[str, Any]:
    """The successor's answers. Each first answer has the origin of its own question's hand-out."""
    handed_out = dict(seen.dataset.handouts.filter(number=seen.number).values_list("question", "origin"))
    writer = answering.Writer()
    fields = writer.fields({}, seen.origin, seen)
    for question, names in given.items():
        its_origin = origin or handed_out.get(question.pk, Origin.PICKED)
        fields = writer.fields({question: names}, its_origin, Example(**fields))
    return fields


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
    if live.label == seen.label or len(seen.dataset.shown_questions) > 1:
        raise Conflict(f"{who} changed example {seen.number} first. Your change was not saved.")
    now = f"is now labelled {live.label}" if live.label else "now has no label"
    raise Conflict(f"{who} changed example {seen.number} first: it {now}. Your change was not saved.")
