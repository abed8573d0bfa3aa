"""What a job will read and write. It is settled as the job begins, so that all its shards agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from classifier.columns import Column
from classifier.models import Job, Question, Version
from classifier.services.data import label_book
from classifier.services.serving.whole_file.params import ChosenModel, find_version, params_of

MOST_TICK_COLUMNS = 300  # for each of the most questions that a project can have, they still fit a sheet


class Slot(NamedTuple):
    """One cell of a batch's inputs: a place among the dataset's columns, and how a model reads it."""

    place: int
    column: Column


@dataclass(frozen=True)
class Part:
    """One question of the output."""

    model: ChosenModel
    question: int | None  # an uploaded model has none
    name: str
    several: bool
    today: dict[str, str]  # what each of the version's labels is called now
    ticked: Sequence[str]  # the labels that have a column of 1 and 0
    slots: Sequence[int | None]  # for each of the version's columns, unless it is not read


class Plan(NamedTuple):
    """With no parts, the output has the columns for one model's label."""

    stem: str  # the start of the output's name
    originals: Sequence[Column]
    parts: Sequence[Part] = ()
    warnings: Sequence[str] = ()


class Asking(NamedTuple):
    """The questions that a job can still answer, what their models read, and why any is missing."""

    parts: list[Part]
    slots: list[Slot]
    warnings: list[str]


def asking(job: Job, version: Version, revision: int | None = None) -> Asking:
    """Find the job's models again. Labels are named as at the dataset's revision, if the job reads that."""
    params = params_of(job)
    if not params.models:
        return Asking([], [Slot(*each) for each in enumerate(version.model.columns)], [])
    found = Asking([], [], [])
    for model in params.models:
        is_own = model.pk == job.classifier_id
        chosen = version if is_own else find_version(model)
        question = chosen.classifier.question if chosen else None
        if chosen is None:
            found.warnings.append(
                f"“{model.question}” was not answered, because version {model.version} of its model was "
                "deleted or pruned meanwhile."
            )
        elif question and question.is_removed and not is_own:
            found.warnings.append(f"“{question}” was not answered, because it was removed meanwhile.")
        else:
            part = _part(model, chosen, revision, _take_slots(chosen, params.columns, found.slots))
            found.parts.append(part)
            if part.several and not part.ticked:
                found.warnings.append(
                    f"“{part.name}” has over {MOST_TICK_COLUMNS} labels, so they have no column each."
                )
    return found


def _take_slots(version: Version, named: Sequence[Column], slots: list[Slot]) -> list[int | None]:
    """Find the slots that a version reads, adding those that no earlier model reads in the same way."""
    own = [
        Slot(place, Column(named[place].name, column.kind)) if column.is_feature else None
        for place, column in enumerate(version.model.columns)
    ]
    slots += [slot for slot in own if slot and slot not in slots]
    return [slots.index(slot) if slot else None for slot in own]


def _part(model: ChosenModel, version: Version, revision: int | None, slots: list[int | None]) -> Part:
    question: Question | None = version.classifier.question
    if question and revision is not None:
        book = label_book.as_of(question, revision)
        given_by_people = {label.name for label in book.offered()}
    else:
        book = label_book.read(version.classifier)
        given_by_people = set()
    today = book.names_for(version)
    labels = sorted({*today.values(), *given_by_people}, key=lambda name: (name.casefold(), name))
    several = version.model.several is not None
    return Part(
        model,
        question.pk if question else None,
        question.name if question else model.question,
        several,
        today,
        labels if several and len(labels) <= MOST_TICK_COLUMNS else [],
        slots,
    )
