"""Undoing a change, as a new revision that puts its examples back as they were before it.

An example collides if it no longer reads as the change left it. Contents are compared, not rows, so
changes can be undone one after another, the latest first.
"""

from typing import Literal

from django.db.models import Exists, F, OuterRef, Q, Value
from django.db.models.functions import Coalesce

from classifier.errors import Conflict, Refusal
from classifier.models import Change, Example, Role, User
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import column_kinds, revisions

LaterEdits = Literal["keep", "overwrite"]


class Collision(Conflict):
    """Some of the change's examples were changed again, and the user has to choose."""

    def __init__(self, size: int) -> None:
        have = "has" if size == 1 else "have"
        super().__init__(f"Nothing was undone, because {revisions.counted(size)} {have} been changed since.")
        self.size = size


def role_needed(change: Change, user: User) -> Role:
    """Labellers may take back their own labelling."""
    labelling = change.original_kind == Change.Kind.RELABEL
    return Role.LABELLER if labelling and change.user_id == user.pk else Role.EDITOR


def undo(
    change: Change, *, user: User | None, later_edits: LaterEdits | None = None, seen: int = 0
) -> Change:
    """`later_edits` settles the collisions that there were at revision `seen`."""
    with revisions.change(change.dataset, Change.Kind.UNDO, "", user=user) as made:
        describe(made, change)
        size = settle(change, later_edits, seen)
        if later_edits == "overwrite" or not size:
            restored = restore_all(change, made)
        else:
            restored = restore_untouched(change, made)
        if size:
            did = "keeping" if later_edits == "keep" else "overwriting"
            made.summary += f", {did} later changes to {revisions.counted(size)}"
        if not (restore_columns(change, made) or restored):
            raise Refusal("There is nothing left to undo: all of its examples have been changed since.")
    return made


def describe(made: Change, change: Change) -> None:
    if change.is_open:
        raise Refusal("That import has not finished. Cancel its job instead.")
    if earlier := Change.objects.filter(undoes=change).first():
        raise Conflict(
            f"{earlier.user or 'Someone'} has already undone that, in revision {earlier.revision}."
        )
    original = change.details.get("original", {"kind": change.kind, "summary": change.summary})
    redo = change.kind == Change.Kind.UNDO and not change.details["redo"]
    made.undoes, made.details = change, {"original": original, "redo": redo}
    made.summary = f"{'Redid' if redo else 'Undid'}: {original['summary']}"


def settle(change: Change, later_edits: LaterEdits | None, seen: int) -> int:
    """How many examples collide, once it is clear what to do with them."""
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
    return (
        revisions.added_by(change).alias(until=F("retired") + 0).exclude(until=None).exclude(alike(now)),
        revisions.retired_by(change).filter(~Exists(left_by(change)), Exists(now)),
    )


def same_number(change: Change) -> ExampleQuerySet:
    """For subqueries. Adding 0 hides the other indexes, each of which would scan a revision per row."""
    rows = Example.objects.filter(dataset_id=change.dataset_id, number=OuterRef("number"))
    return rows.alias(since=F("added") + 0, until=F("retired") + 0)


def left_by(change: Change) -> ExampleQuerySet:
    return same_number(change).filter(Q(since=change.revision))


def alike(rows: ExampleQuerySet) -> Exists:
    named = rows.alias(name=Coalesce("label", Value("")))
    return Exists(
        named.filter(cells_json=OuterRef("cells_json"), name=Coalesce(OuterRef("label"), Value("")))
    )


def successors(rows: ExampleQuerySet, change: Change) -> ExampleQuerySet:
    return Example.objects.filter(
        dataset_id=change.dataset_id, retired=None, number__in=rows.values("number")
    )


def restore_all(change: Change, made: Change) -> int:
    before, after = revisions.retired_by(change), revisions.added_by(change)
    retired = sum(successors(rows, change).update(retired=made.revision) for rows in (after, before))
    return retired + revisions.copy(before, made, F("label"))


def restore_untouched(change: Change, made: Change) -> int:
    untouched = successors(revisions.added_by(change), change).filter(alike(left_by(change)))
    retired = untouched.update(retired=made.revision)
    just_retired = Exists(same_number(change).filter(Q(until=made.revision)))
    still_deleted = ~Exists(same_number(change).filter(Q(until=None) | Q(since=change.revision)))
    return retired + revisions.copy(
        revisions.retired_by(change).filter(just_retired | still_deleted), made, F("label")
    )


def restore_columns(change: Change, made: Change) -> bool:
    dataset = change.dataset
    if was := change.details.get("column"):
        column = dataset.columns[was["index"]]
        if column.kind != was["to"]:
            raise Conflict(f"Nothing was undone: the kind of “{column.name}” has since become {column.kind}.")
        column_kinds.assign(dataset, was["index"], was["from"], made)
    later = dataset.changes.filter(revision__gte=change.revision, details__has_key="column")
    for index in {details["column"]["index"] for details in later.values_list("details", flat=True)}:
        if dataset.columns[index].is_number:
            whole = was and was["index"] == index
            rows = Example.objects.live(dataset) if whole else revisions.added_by(made)
            column_kinds.require_numbers(dataset, rows, index)
    return bool(was)
