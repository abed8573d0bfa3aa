"""Undoing a change, as a new revision that puts its examples back as they were before it.

An example collides if it no longer reads as the change left it. Contents are compared, not rows, so
changes can be undone one after another, the latest first. Labels are compared and restored under today's
names, so a rename in between neither collides nor comes back.
"""

from typing import Literal

from django.db.models import Case, CharField, Exists, F, OuterRef, Q, TextField, Value, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import In

from classifier.columns import Column
from classifier.errors import Conflict, Refusal
from classifier.models import Change, Example, Role, User
from classifier.models.datasets import ACCEPTED_ORIGINS, ExampleQuerySet
from classifier.services.background.attempts import Attempt
from classifier.services.data import column_edits, column_kinds, drafts, label_book, label_moves, revisions
from classifier.services.data.drafts import Batch, Draft
from classifier.services.data.questions import descriptions, questions

LaterEdits = Literal["keep", "overwrite"]

RESTORING = "Putting the examples back"


class Collision(Conflict):
    """Some of the change's examples were changed again, and the user has to choose."""

    def __init__(self, size: int) -> None:
        have = "has" if size == 1 else "have"
        super().__init__(f"Nothing was undone, because {revisions.counted(size)} {have} been changed since.")
        self.size = size


def role_needed(change: Change, user: User) -> Role:
    """The role that undoing this change takes. Labellers may take back their own labelling."""
    if change.original_kind == Change.Kind.RELABEL and change.user_id == user.pk:
        return Role.LABELLER
    return Role.EDITOR


def reads_a_whole_column(change: Change) -> bool:
    """Whether an undo must look at every example: to check a column's numbers, or that a column is unused."""
    edits = change.details.get("edits", ())
    if edits and change.original_kind == Change.Kind.IMPORT:
        return True
    columns = change.dataset.columns_json
    kinds = [columns[place]["kind"] for place, setting, *_ in edits if setting == "removed"]
    if was := change.details.get("column"):
        kinds.append(was["from"])
    return any(Column("", kind).is_number for kind in kinds)


def undo(
    change: Change,
    *,
    user: User | None,
    later_edits: LaterEdits | None = None,
    seen: int = 0,
    attempt: Attempt | None = None,
) -> Change:
    """Undo a change, or redo what it undid. `later_edits` settles the collisions at revision `seen`."""
    with drafts.write(change.dataset, Change.Kind.UNDO, user=user, attempt=attempt) as draft:
        describe(draft.change, change)
        if "descriptions" in change.details:
            draft.on_publish.append(lambda: descriptions.reverse(change, draft.change))
            return draft.change
        if "labels" in change.details:
            label_moves.reverse(change, draft)
            return draft.change
        examples_restored = _restore_examples(change, draft, later_edits, seen)
        kind_restored = restore_columns(change, draft)
        columns_restored = column_edits.reverse(change, draft)
        if "questions" in change.details:
            draft.on_publish.append(lambda: questions.reverse(change, draft.change))
        elif not (examples_restored or kind_restored or columns_restored):
            raise Refusal("There is nothing left to undo: all of its examples have been changed since.")
    return draft.change


def require_undoable(change: Change) -> None:
    """Refuse an erasure, and a change that is unfinished or has been undone."""
    if change.details.get("is_erasure"):
        raise Refusal("An erasure cannot be undone.")
    if change.is_open:
        raise Refusal("That import has not finished. Cancel its job instead.")
    if earlier := Change.objects.filter(undoes=change).first():
        raise Conflict(
            f"{earlier.user or 'Someone'} has already undone that, in revision {earlier.revision}."
        )


def describe(made: Change, change: Change) -> None:
    """Fill in what the new revision undoes, unless that cannot be undone."""
    require_undoable(change)
    original = change.details.get("original", {"kind": change.kind, "summary": change.summary})
    redo = change.kind == Change.Kind.UNDO and not change.details["redo"]
    did = "Redid" if redo else "Undid"
    made.undoes = change
    made.question = change.question
    made.details = {"original": original, "redo": redo}
    made.summary = f"{did}: {original['summary']}"


def _restore_examples(change: Change, draft: Draft, later_edits: LaterEdits | None, seen: int) -> int:
    if not change.size:
        return 0
    draft.report("Looking for later changes")
    collided = settle(change, later_edits, seen)
    if not collided:
        return restore_all(change, draft)
    if later_edits == "overwrite":
        draft.change.summary += f", overwriting later changes to {revisions.counted(collided)}"
        return restore_all(change, draft)
    draft.change.summary += f", keeping later changes to {revisions.counted(collided)}"
    return restore_untouched(change, draft)


def settle(change: Change, later_edits: LaterEdits | None, seen: int) -> int:
    """Count the examples that collide, or raise Collision if the user has yet to say what to do with them."""
    collided = collisions(change)
    size = sum(rows.count() for rows in collided)
    newer = Exists(same_number(change).filter(Q(since__gt=seen) | Q(until__gt=seen)))
    unseen = later_edits == "overwrite" and any(rows.filter(newer).exists() for rows in collided)
    if size and (later_edits is None or unseen):
        raise Collision(size)
    return size


def collisions(change: Change) -> tuple[ExampleQuerySet, ExampleQuerySet]:
    """The change's rows whose examples now read otherwise, and those it deleted that have come back."""
    now = same_number(change).filter(Q(until=None))
    replaced = revisions.added_by(change).alias(until=F("retired") + 0).exclude(until=None)
    replaced = replaced.annotate(label_today=_label_today(change))
    return (
        replaced.exclude(alike(now, "label_today")),
        revisions.retired_by(change).filter(~Exists(left_by(change)), Exists(now)),
    )


def _label_today(change: Change) -> F | Case:
    """Today's name for the label of a row that this change added or retired."""
    question = change.dataset.questions.filter(holds_names=True).first()
    renamed = label_book.renames_since(question, change.revision) if question else {}
    if not renamed:
        return F("label")
    cases = [When(label=old, then=Value(new)) for old, new in renamed.items()]
    return Case(*cases, default=F("label"), output_field=CharField())


def same_number(change: Change) -> ExampleQuerySet:
    """A subquery for every row of the outer row's example.

    Adding 0 hides the other indexes, each of which would scan a revision per row.
    """
    rows = Example.objects.filter(dataset_id=change.dataset_id, number=OuterRef("number"))
    return rows.alias(since=F("added") + 0, until=F("retired") + 0)


def left_by(change: Change) -> ExampleQuerySet:
    """A subquery for the outer row's example as the change left it."""
    return same_number(change).filter(Q(since=change.revision))


def alike(rows: ExampleQuerySet, outer_label: str = "label", label: F | Case | None = None) -> Exists:
    """Whether any of these rows has the cells and the answers of the outer row.

    An accepted answer is not the same as one that a person has confirmed.
    """
    is_a_persons = ~Q(origin__in=ACCEPTED_ORIGINS) & ~Q(In(_as_text(OuterRef("origin")), ACCEPTED_ORIGINS))
    named = rows.alias(name=_as_text(label or F("label")), others=_as_text(F("answers")))
    return Exists(
        named.filter(
            Q(origin=OuterRef("origin")) | is_a_persons,
            cells_json=OuterRef("cells_json"),
            name=_as_text(OuterRef(outer_label)),
            others=_as_text(OuterRef("answers")),
        )
    )


def _as_text(value: Combinable) -> Coalesce:
    """Nulls are never equal, but empty texts are."""
    return Coalesce(Cast(value, TextField()), Value(""), output_field=TextField())


def successors(rows: ExampleQuerySet, change: Change) -> ExampleQuerySet:
    """The live rows of these rows' examples."""
    return Example.objects.filter(
        dataset_id=change.dataset_id, retired=None, number__in=rows.values("number")
    )


def restore_all(change: Change, draft: Draft) -> int:
    """Put back every example that the change touched, and count the rows written."""
    made = draft.change
    label = _label_today(change)

    def restore(batch: Batch) -> int:
        before = batch.retired_by(change)
        retired = batch.narrow(successors(batch.added_by(change), change)).update(retired=made.revision)
        retired += batch.narrow(successors(before, change)).update(retired=made.revision)
        return retired + revisions.copy(before, made, label)

    return draft.in_batches(RESTORING, restore)


def restore_untouched(change: Change, draft: Draft) -> int:
    """Put back the examples that are still as the change left them, and count the rows written."""
    made = draft.change
    label = _label_today(change)
    just_retired = Exists(same_number(change).filter(Q(until=made.revision)))
    still_deleted = ~Exists(same_number(change).filter(Q(until=None) | Q(since=change.revision)))

    def restore(batch: Batch) -> int:
        now = batch.narrow(successors(batch.added_by(change), change))
        retired = now.filter(alike(left_by(change), label=label)).update(retired=made.revision)
        before = batch.retired_by(change).filter(just_retired | still_deleted)
        return retired + revisions.copy(before, made, label)

    return draft.in_batches(RESTORING, restore)


def restore_columns(change: Change, draft: Draft) -> bool:
    """Put back a column's kind, if the change altered one, and say whether it did."""
    dataset = change.dataset
    if was := change.details.get("column"):
        column = dataset.shown_columns.get(was["index"])
        if column is None:
            raise Conflict("Nothing was undone: that column has since been removed.")
        if column.kind != was["to"]:
            raise Conflict(f"Nothing was undone: the kind of “{column.name}” has since become {column.kind}.")
        column_kinds.assign(dataset, was["index"], was["from"], draft.change)
    later = dataset.changes.filter(revision__gte=change.revision, details__has_key="column")
    for index in {details["column"]["index"] for details in later.values_list("details", flat=True)}:
        if dataset.columns[index].is_number:
            is_new_kind = bool(was) and was["index"] == index
            column_kinds.check_numbers(draft, index, only_restored=not is_new_kind)
    return bool(was)
