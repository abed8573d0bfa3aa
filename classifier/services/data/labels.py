"""Renaming and merging labels, and telling which label a person means."""

from collections.abc import Iterable, Sequence

from classifier import tabular
from classifier.errors import Refusal
from classifier.models import Change, Dataset, Example, Label, User
from classifier.services import cleaning
from classifier.services.data import bulk_changes, revisions
from classifier.tabular.names import listed


def lookalikes(dataset: Dataset) -> list[list[Label]]:
    """The groups that differ only in case or spacing, each with its commonest label first."""
    labels = {label.name: label for label in dataset.labels.in_use().order_by("-size", "colour")}
    return [[labels[name] for name in group] for group in tabular.lookalikes(labels)]


def meant(dataset: Dataset, typed: str) -> str | None:
    """A label typed in another case or spacing is the existing one, so that no lookalike is made."""
    names = list(dataset.labels.in_use().order_by("-size", "colour").values_list("name", flat=True))
    for spelling in (typed, typed.strip()):
        if spelling in names:
            return spelling
    alike = next((group for group in tabular.lookalikes([*names, typed]) if typed in group), None)
    return alike[0] if alike else cleaning.clean_label(typed.strip())


def names_now(dataset: Dataset, names: Iterable[str]) -> dict[str, str]:
    """What each of an older version's labels is called, after any renames and merges."""
    in_use = set(dataset.labels.in_use().values_list("name", flat=True))

    def follow(name: str) -> str:
        while name not in in_use and (new := renamed_to(dataset, name)):
            name = new
        return name

    return {name: follow(name) for name in names}


def renamed_to(dataset: Dataset, name: str) -> str | None:
    """The label that its last examples were given, if they left by a rename or the undoing of one."""
    rows = Example.objects.filter(dataset=dataset)
    last = rows.filter(label=name).exclude(retired=None).order_by("-retired").first()
    if last is None or dataset.changes.get(revision=last.retired or 0).original_kind != Change.Kind.RENAME:
        return None
    return rows.filter(number=last.number, added=last.retired or 0).values_list("label", flat=True).first()


def rename(dataset: Dataset, old: Sequence[str], new: str, *, user: User | None) -> Change:
    """Several old names, or a new one that is in use, make it a merge."""
    name = cleaning.clean_label(new)
    if name is None:
        raise Refusal("A label needs a name.")
    with revisions.change(dataset, Change.Kind.RENAME, "", user=user) as change:
        sources = list(dataset.labels.in_use().filter(name__in=old).exclude(name=name))
        if not sources:
            raise Refusal(
                f"There is nothing to change: no other of those labels has examples to move to “{name}”."
            )
        target, _ = dataset.labels.get_or_create(name=name, defaults={"colour": sources[0].colour})
        names = [source.name for source in sources]
        bulk_changes.give_label(Example.objects.live(dataset).filter(label__in=names), name, change)
        merging = len(sources) > 1 or target.size
        change.summary = (
            f"Merged {listed(names, 5)} into “{name}”" if merging else f"Renamed “{names[0]}” to “{name}”"
        )
    return change
