"""Give stored versions their labels' identities, and stored renames their moves.

Release 0.1.0 kept one row for each name, and a rename only relabelled examples. Each dataset's renames
are played again here, in order, so that a name which was given up and used again gets a row for each use.
"""

from collections.abc import Mapping
from typing import Any

from django.db import migrations


class History:
    """One dataset's labels, as they stood at the revision that has been played up to."""

    def __init__(self, apps: Any, dataset: Any) -> None:
        self.dataset = dataset
        self.labels = apps.get_model("classifier", "Label").objects.filter(dataset=dataset)
        self.examples = apps.get_model("classifier", "Example").objects.filter(dataset=dataset)
        self.stored = {label.name: label for label in self.labels}
        self.sizes = {label.name: label.size for label in self.labels}
        self.unused = dict(self.stored)
        self.rows: dict[int, Any] = {}
        self.successors: dict[int, int | None] = {}
        self.moves: dict[int, list[list[Any]]] = {}

    def holder(self, name: str) -> int | None:
        for pk, successor in self.successors.items():
            if successor is None and self.rows[pk].name == name:
                return pk
        return None

    def new(self, name: str, successor: int | None = None) -> int:
        label = self.unused.pop(name, None)
        if label is None:
            like = self.stored.get(name)
            colour = like.colour if like else len(self.stored)
            label = self.labels.create(dataset=self.dataset, name=name, colour=colour, successor=like)
        self.rows[label.pk] = label
        self.successors[label.pk] = successor
        return label.pk

    def identities(self, names: list[str]) -> list[int]:
        current = {self.rows[pk].name: pk for pk, successor in self.successors.items() if successor is None}
        return [current.get(name) or self.new(name) for name in names]

    def names(self, **rows: int) -> list[str]:
        return list(self.examples.filter(**rows).exclude(label=None).values_list("label", flat=True).distinct())

    def rename(self, change: Any) -> None:
        sources = self.identities(self.names(retired=change.revision))
        [name] = self.names(added=change.revision)
        if not change.summary.startswith("Renamed"):
            [target] = self.identities([name])
            return self.move(change, dict.fromkeys(sources, target))
        if disused := self.holder(name):
            sources.append(disused)
        target = self.new(name, successor=sources[0])
        return self.move(change, {target: None} | dict.fromkeys(sources, target))

    def undo(self, change: Any) -> None:
        moves = self.moves.get(change.undoes_id, [])
        expected: dict[int, int | None] = {other: None for _, *others in moves for other in others if other}
        expected |= {pk: after for pk, _, after in moves}
        if moves and all(self.successors[pk] == successor for pk, successor in expected.items()):
            self.move(change, {pk: before for pk, before, _ in moves})

    def move(self, change: Any, successors: Mapping[int, int | None]) -> None:
        after = dict(self.successors)
        for pk, successor in successors.items():
            holder = self.holder(self.rows[pk].name)
            after[pk] = successor or (None if holder in successors else holder)
        self.moves[change.pk] = [[pk, self.successors[pk], after[pk]] for pk in successors]
        self.successors = after
        change.details["labels"] = self.moves[change.pk]
        change.save(update_fields=["details"])

    def save(self) -> None:
        self.identities([name for name, size in self.sizes.items() if size])
        for pk, successor in sorted(self.successors.items(), key=lambda each: each[1] is None):
            size = 0 if successor else self.sizes.get(self.rows[pk].name, 0)
            self.labels.filter(pk=pk).update(successor=successor, size=size)


def identify_dataset(apps: Any, dataset: Any) -> None:
    history = History(apps, dataset)
    versions = apps.get_model("classifier", "Version").objects.filter(classifier__dataset=dataset)
    changes = dataset.changes.filter(kind__in=["rename", "undo"])
    events = [(change.revision, 0, change.pk) for change in changes.only("revision")]
    events += [(revision or 0, 1, pk) for pk, revision in versions.values_list("pk", "revision")]
    for _, is_version, pk in sorted(events):
        if is_version:
            version = versions.filter(pk=pk)
            names = version.values_list("model_json", flat=True).get().get("labels", [])
            version.update(label_ids=history.identities(names))
        elif (change := changes.get(pk=pk)).kind == "rename":
            history.rename(change)
        else:
            history.undo(change)
    history.save()


def identify_uploaded(classifier: Any) -> None:
    known: dict[str, int] = {}
    for version in classifier.versions.order_by("pk").only("model_json"):
        names = version.model_json.get("labels", [])
        for name in names:
            if name not in known:
                known[name] = classifier.own_labels.create(name=name, colour=len(known), declared=True).pk
        version.label_ids = [known[name] for name in names]
        version.save(update_fields=["label_ids"])


def identify(apps: Any, schema_editor: Any) -> None:
    # A deleted dataset loses its examples before its changes, so its renames cannot be played.
    for dataset in apps.get_model("classifier", "Dataset").objects.exclude(stage="deleting"):
        identify_dataset(apps, dataset)
    for classifier in apps.get_model("classifier", "Classifier").objects.filter(dataset=None):
        identify_uploaded(classifier)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0006_label_identity")]

    operations = [migrations.RunPython(identify, migrations.RunPython.noop)]
