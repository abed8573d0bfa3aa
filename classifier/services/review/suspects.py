"""Labels that the held-out scores doubt, and what people decided about them."""

from dataclasses import dataclass
from typing import Literal

from django.db import transaction

from classifier.columns import Cells
from classifier.models import Dataset, Evaluation, Example, KeptLabel, User, Version
from classifier.services.data import examples, label_book, revisions
from classifier.services.review import provenance
from classifier.services.serving import classifying

State = Literal["waiting", "kept", "changed"]


@dataclass(frozen=True)
class Suspect:
    """`probability` is the suggested label's and `label_probability` the given one's, both held out.

    `label` and `suggested` are as the version knows them, which may differ from their names today.
    """

    number: int
    label: str
    suggested: str
    probability: float
    label_probability: float
    state: State
    label_today: str = ""
    suggested_today: str = ""

    @property
    def waiting(self) -> bool:
        """Whether it still awaits a decision."""
        return self.state == "waiting"


@dataclass(frozen=True)
class Reason:
    """`counts` has the suggested label's and then the given one's. A number has none."""

    name: str
    column: int
    word: str
    counts: dict[str, int]


def list_suspects(evaluation: Evaluation) -> list[Suspect]:
    """The examples that an estimate doubts, likeliest wrong first, each with what has become of it.

    An uploaded version has none, since its examples are not here.
    """
    version = evaluation.version
    doubted = evaluation.report.get("suspects", [])
    if version.revision is None or not doubted:
        return []
    today = label_book.read(version.classifier).names_for(version)
    known = states(version, [each["number"] for each in doubted])
    found = [
        Suspect(
            **each,
            state=known.get(each["number"], "changed"),
            label_today=today[each["label"]],
            suggested_today=today[each["suggested"]],
        )
        for each in doubted
    ]
    # A merge of the two labels leaves nothing to decide.
    return [suspect for suspect in found if suspect.label_today != suspect.suggested_today]


def states(version: Version, numbers: list[int]) -> dict[int, State]:
    """Say whether each example is kept or waiting. One that has changed since the version is left out."""
    dataset = version.classifier.dataset
    if dataset is None or version.revision is None:
        return {}
    live = Example.objects.live(dataset).filter(number__in=numbers)
    seen = version.training_examples().filter(number__in=numbers)
    rows = set(live.values_list("number", "added"))
    replaced = {number for number, _ in rows - set(seen.values_list("number", "added"))}

    renamed = label_book.renames_since(dataset, version.revision)
    content = ("number", "label", "cells_json")
    then = {
        (number, renamed.get(label, label), cells_json)
        for number, label, cells_json in seen.filter(number__in=replaced).values_list(*content)
    }
    now = set(live.filter(number__in=replaced).values_list(*content))
    changed = {number for number, _, _ in now - then}

    kept = _still_kept(dataset, numbers)
    unchanged = [number for number, _ in rows if number not in changed]
    return {number: "kept" if number in kept else "waiting" for number in unchanged}


def _still_kept(dataset: Dataset, numbers: list[int]) -> set[int]:
    """The examples whose label someone kept, and which nothing but renames has touched since."""
    keeps = dataset.kept_labels.filter(number__in=numbers).order_by("added")
    kept_at = dict(keeps.values_list("number", "added"))
    if not kept_at:
        return set()
    later = dataset.changes.filter(revision__gt=min(kept_at.values()))
    renames = set(later.filter(details__has_key="labels").values_list("revision", flat=True))
    rows = Example.objects.filter(dataset=dataset, number__in=kept_at).values_list("number", "added")
    touched = {number for number, added in rows if added > kept_at[number] and added not in renames}
    return kept_at.keys() - touched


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
    """Record that someone has looked at a suspect's label and keeps it."""
    revisions.lock(seen.dataset)
    examples.require_live(seen)
    KeptLabel.objects.get_or_create(
        dataset=seen.dataset, number=seen.number, added=seen.added, defaults={"user": user}
    )


@transaction.atomic
def undo(version: Version, seen: Example, *, user: User | None) -> None:
    """Put a suspect back in the queue, with the label that the version learnt."""
    revisions.lock(seen.dataset)
    source = provenance.trace_examples(version, [seen.number]).get(seen.number)
    examples.relabel(seen, source.label_learnt if source else seen.label, user=user)
    seen.dataset.kept_labels.filter(number=seen.number).delete()
