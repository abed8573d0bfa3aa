"""Pointing labels at their successors, and back again. Examples that hold names follow their labels.

A change keeps its moves in `details["labels"]`, each as [label, successor before, successor after].
Renaming A to B is two moves: A goes from no successor to B, and a new B goes from A to none.
Undoing is then the same moves backwards, after which references to either mean A.
"""

from collections.abc import Mapping, Sequence

from django.db.models import CharField, Value

from classifier.errors import Conflict
from classifier.models import Change, Question
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import label_book, revisions, tallies
from classifier.services.data.drafts import Batch, Draft
from classifier.services.data.label_book import LabelBook, Move

Successors = Mapping[int, int | None]


def reverse(undone: Change, draft: Draft) -> None:
    """Undo a rename or a merge. Whatever else has happened to its examples since is kept."""
    change = draft.change
    question = _question_of(undone)
    require_reversible(undone)
    successors = {pk: successor for pk, successor, _ in undone.details["labels"]}
    if not question.holds_names:
        draft.on_publish.append(lambda: _reverse_by_key(undone, successors, change))
        return
    book = label_book.read(question)
    new_names = _repoint(book, successors)

    draft.report("Finding the examples")
    renamed = label_book.renames_since(question, undone.revision)
    given = [renamed.get(name, name) for name in _names_in(revisions.added_by(undone))]
    # A merge is parted by where each example came from.
    origins = _names_in(revisions.retired_by(undone))
    given_up = label_book.given_up_since(question, undone.revision - 1)

    def names_after(book: LabelBook) -> dict[str, str]:
        return {name: book.follow(given_up[name]).name if name in given_up else name for name in origins}

    restored = names_after(book)

    def move_back(batch: Batch) -> None:
        for origin, name in restored.items():
            numbers = batch.retired_by(undone).filter(label=origin).values("number")
            _give_name(batch.live().filter(number__in=numbers, label__in=given), name, change)

    def store_labels() -> None:
        label_book.require_unchanged(new_names, store(successors, change))
        label_book.require_unchanged(restored, names_after(label_book.read(question)))

    draft.in_batches("Moving the examples back", move_back)
    move_examples(new_names, draft)
    draft.on_publish.append(store_labels)


def _reverse_by_key(undone: Change, successors: Successors, change: Change) -> None:
    """Examples that hold keys part again by themselves."""
    require_reversible(undone)
    store(successors, change)


def require_reversible(undone: Change) -> None:
    """Each label must be as the change left it, and any that it leaves or joins must be current."""
    moves: Sequence[Move] = undone.details["labels"]
    book = label_book.read(_question_of(undone))
    expected = {other: None for _, *others in moves for other in others if other is not None}
    for pk, successor in (expected | {pk: after for pk, _, after in moves}).items():
        if book.rows[pk].successor_id != successor:
            raise Conflict(
                f"Nothing was undone: the label “{book.rows[pk]}” has been renamed or merged again since. "
                "Undo that change first."
            )


def store(successors: Successors, change: Change) -> dict[str, str]:
    """Give these labels these successors, and return the new name for each name that is given up."""
    question = _question_of(change)
    book = label_book.read(question)
    moving = [book.rows[pk] for pk in successors]
    moved = sum(label.size for label in moving)
    before = {label.pk: label.successor_id for label in moving}
    new_names = _repoint(book, successors)

    # Names are given up before they are taken.
    for label in sorted(moving, key=lambda label: label.successor_id is None):
        label.save(update_fields=["successor", "size"])
    declared = [book.follow(label).pk for label in moving if before[label.pk] is None and label.declared]
    question.labels.filter(pk__in=declared).update(declared=True)
    change.details["labels"] = [[label.pk, before[label.pk], label.successor_id] for label in moving]
    if not question.holds_names:
        tallies.recount_labels(question)
        change.size = change.undoes.size if change.undoes else min(moved, question.dataset.size)
    return new_names


def move_examples(new_names: Mapping[str, str], draft: Draft) -> None:
    """Give the examples of each old name the new one."""

    def move(batch: Batch) -> None:
        for old, new in new_names.items():
            _give_name(batch.live().filter(label=old), new, draft.change)

    if _question_of(draft.change).holds_names:
        draft.in_batches("Moving the examples", move)


def _question_of(change: Change) -> Question:
    assert change.question, "A change of labels names their question."
    return change.question


def _repoint(book: LabelBook, successors: Successors) -> dict[str, str]:
    """Do as `store` does, but only to the book's own copies of the labels."""
    moving = [book.rows[pk] for pk in successors]
    given_up = [label for label in moving if label.successor_id is None]
    sizes = {label.name: label.size for label in given_up}
    staying = [label for label in book.rows.values() if label.pk not in successors]
    holders = {label.name: label.pk for label in staying if label.successor_id is None}
    for label in moving:
        # A label whose name has been taken meanwhile joins the one that took it.
        label.successor_id = successors[label.pk] or holders.get(label.name)
        # A size counts the examples of a name, so it passes to whichever label holds the name.
        label.size = sizes.get(label.name, 0) if label.successor_id is None else 0
    return {label.name: book.follow(label).name for label in given_up}


def _names_in(examples: ExampleQuerySet) -> list[str]:
    return [name for name in tallies.count_labels(examples) if name]


def _give_name(examples: ExampleQuerySet, name: str, change: Change) -> None:
    """Examples that this change has already moved are left where it put them."""
    waiting = examples.exclude(label=name).exclude(added=change.revision)
    revisions.copy(waiting, change, Value(name, CharField()))
    waiting.update(retired=change.revision)
