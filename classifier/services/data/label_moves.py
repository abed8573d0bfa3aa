"""Pointing labels at their successors, and back again. The examples follow their labels.

A change keeps its moves in `details["labels"]`, each as [label, successor before, successor after].
Renaming A to B is two moves: A goes from no successor to B, and a new B goes from A to none.
Undoing is then the same moves backwards, after which references to either mean A.
"""

from collections.abc import Mapping, Sequence

from django.db.models import CharField, Value

from classifier.errors import Conflict
from classifier.models import Change
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data import label_book, revisions, stretches
from classifier.services.data.label_book import LabelBook
from classifier.services.data.stretches import Stretch

Move = tuple[int, int | None, int | None]
Successors = Mapping[int, int | None]


def move(successors: Successors, change: Change) -> None:
    """Give these labels these successors, and their examples the new names."""
    _carry_examples(_repoint(successors, change), change)


def reverse(undone: Change, change: Change) -> None:
    """Undo a rename or a merge. Whatever else has happened to its examples since is kept."""
    dataset = change.dataset
    moves = undone.details["labels"]
    _require_reversible(moves, label_book.read(dataset))

    renamed = label_book.renames_since(dataset, undone.revision)
    given = [renamed.get(name, name) for name in _names_in(revisions.added_by(undone), change)]
    given_up = _repoint({pk: successor for pk, successor, _ in moves}, change)

    # A merge is parted by where each example came from.
    renamed = label_book.renames_since(dataset, undone.revision - 1)
    origins = {name: renamed.get(name, name) for name in _names_in(revisions.retired_by(undone), change)}

    def part(stretch: Stretch) -> None:
        for origin, name in origins.items():
            numbers = stretch.retired_by(undone).filter(label=origin).values("number")
            _give_name(stretch.live().filter(number__in=numbers, label__in=given), name, change)

    stretches.rewrite(change, "Moving the examples back", part, terms=(given, origins))
    _carry_examples(given_up, change)


def _names_in(examples: ExampleQuerySet, change: Change) -> list[str]:
    tally = stretches.read(change, "Finding the examples", lambda: revisions.tally(examples))
    return [name for name in tally if name]


def _require_reversible(moves: Sequence[Move], book: LabelBook) -> None:
    """Each label must be as the change left it, and any that it leaves or joins must be current."""
    expected = {other: None for _, *others in moves for other in others if other is not None}
    for pk, successor in (expected | {pk: after for pk, _, after in moves}).items():
        if book.rows[pk].successor_id != successor:
            raise Conflict(
                f"Nothing was undone: the label “{book.rows[pk]}” has been renamed or merged again since. "
                "Undo that change first."
            )


def _repoint(successors: Successors, change: Change) -> dict[str, str]:
    """Store the moves, and return the new name for each name that is given up."""
    book = label_book.read(change.dataset)
    moving = [book.rows[pk] for pk in successors]
    before = {label.pk: label.successor_id for label in moving}
    sizes = {label.name: label.size for label in moving if label.successor_id is None}
    staying = [label for label in book.rows.values() if label.pk not in successors]
    holders = {label.name: label.pk for label in staying if label.successor_id is None}

    for label in moving:
        # A label whose name has been taken meanwhile joins the one that took it.
        label.successor_id = successors[label.pk] or holders.get(label.name)
        # A size counts the examples of a name, so it passes to whichever label holds the name.
        label.size = sizes.get(label.name, 0) if label.successor_id is None else 0

    # Names are given up before they are taken.
    for label in sorted(moving, key=lambda label: label.successor_id is None):
        label.save(update_fields=["successor", "size"])
    given_up = [label for label in moving if before[label.pk] is None]
    declared = [book.follow(label).pk for label in given_up if label.declared]
    change.dataset.labels.filter(pk__in=declared).update(declared=True)

    change.details["labels"] = [[label.pk, before[label.pk], label.successor_id] for label in moving]
    change.save(update_fields=["details"])
    return {label.name: book.follow(label).name for label in given_up}


def _carry_examples(new_names: Mapping[str, str], change: Change) -> None:
    def carry(stretch: Stretch) -> None:
        for old, new in new_names.items():
            _give_name(stretch.live().filter(label=old), new, change)

    stretches.rewrite(change, "Moving the examples", carry, terms=new_names)


def _give_name(examples: ExampleQuerySet, name: str, change: Change) -> None:
    """Examples that this change has already moved are left where it put them."""
    waiting = examples.exclude(label=name).exclude(added=change.revision)
    revisions.copy(waiting, change, Value(name, CharField()))
    waiting.update(retired=change.revision)
