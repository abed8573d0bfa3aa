"""Labels that the held-out scores doubt, and what people decided about them."""

from dataclasses import dataclass
from typing import Literal

from django.db import transaction

from classifier.columns import Cells
from classifier.models import Evaluation, Example, KeptLabel, User, Version
from classifier.services.data import examples, revisions
from classifier.services.serving import classifying

State = Literal["waiting", "kept", "changed"]


@dataclass(frozen=True)
class Suspect:
    """`probability` is the suggested label's and `label_probability` the given one's, both held out."""

    number: int
    label: str
    suggested: str
    probability: float
    label_probability: float
    state: State

    @property
    def waiting(self) -> bool:
        return self.state == "waiting"


@dataclass(frozen=True)
class Reason:
    """`counts` has the suggested label's and then the given one's. A number has none."""

    name: str
    column: int
    word: str
    counts: dict[str, int]


def of(evaluation: Evaluation) -> list[Suspect]:
    """Likeliest wrong first. An uploaded version has none, since its examples are not here."""
    version, found = evaluation.version, evaluation.report.get("suspects", [])
    if version.revision is None:
        return []
    state = states(version, [each["number"] for each in found])
    return [Suspect(**each, state=state.get(each["number"], "changed")) for each in found]


def states(version: Version, numbers: list[int]) -> dict[int, State]:
    """Of the examples that are still as the version saw them."""
    dataset = version.classifier.dataset
    if dataset is None:
        return {}
    live = Example.objects.live(dataset).filter(number__in=numbers)
    seen = version.training_examples().filter(number__in=numbers)
    rows = set(live.values_list("number", "added"))
    replaced = {number for number, _ in rows - set(seen.values_list("number", "added"))}
    content = ("number", "label", "cells_json")
    now, then = (set(each.filter(number__in=replaced).values_list(*content)) for each in (live, seen))
    changed = {number for number, _, _ in now - then}
    kept = set(dataset.kept_labels.filter(number__in=numbers).values_list("number", "added"))
    return {row[0]: "kept" if row in kept else "waiting" for row in rows if row[0] not in changed}


def reasons(version: Version, suspect: Suspect, cells: Cells, most: int = 4) -> list[Reason]:
    """The words or values that most favour the suggested label over the given one."""
    if version.pruned:
        return []
    labels = {label: version.model.labels.index(label) for label in (suspect.suggested, suspect.label)}
    calculation = classifying.calculate(version, cells)
    strongest = calculation.reasons_for(suspect.suggested, over=suspect.label)[:most]
    counted = [group.key for group in strongest if group.sort != "number"]
    counts = {
        (row.column, row.word): {label: row.counts.get(index, 0) for label, index in labels.items()}
        for row in classifying.lookup(version)(counted)
    }
    return [Reason(group.name, *group.key, counts.get(group.key, {})) for group in strongest]


@transaction.atomic
def keep(seen: Example, *, user: User | None) -> None:
    revisions.lock(seen.dataset)
    examples.require_live(seen)
    KeptLabel.objects.get_or_create(
        dataset=seen.dataset, number=seen.number, added=seen.added, defaults={"user": user}
    )


def undo(version: Version, seen: Example, *, user: User | None) -> None:
    """Back into the queue, with the label that the version saw."""
    then = version.training_examples().filter(number=seen.number).first()
    now = examples.relabel(seen, then.label if then else seen.label, user=user)
    now.dataset.kept_labels.filter(number=now.number, added=now.added).delete()
