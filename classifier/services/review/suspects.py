"""Labels that the held-out scores doubt, and what people decided about them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from django.db import transaction

from classifier import bayes
from classifier.columns import Cells
from classifier.models import Evaluation, Example, User, Version
from classifier.services.data import examples, label_book, revisions
from classifier.services.review import corrections, kept_labels, provenance
from classifier.services.review.kept_labels import Doubt, part_in_doubt
from classifier.services.serving import classifying

State = Literal["waiting", "kept", "changed"]


@dataclass(frozen=True)
class Suspect:
    """`probability` is the suggested label's and `label_probability` the given one's, both held out.

    `label` and `suggested` are as the version knows them, which may differ from their names today.
    Of several labels a suspect is `about` one, and those two are that label and its opposite.
    """

    number: int
    label: str
    suggested: str
    probability: float
    label_probability: float
    state: State = "waiting"
    label_today: str = ""
    suggested_today: str = ""
    about: str = ""
    about_today: str = ""

    @property
    def should_have(self) -> bool:
        """Whether the label that it is about seems to be missing, rather than wrongly there."""
        return self.suggested == self.about

    @property
    def doubt(self) -> Doubt:
        """What tells it from the version's other suspects."""
        return self.number, self.about_today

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
    if version.model.several:
        uses = Counter(today.values())
        # A doubt about a label says little of the one that it has been merged with.
        found = [_of_several(each, today) for each in doubted if uses[today[each["label"]]] == 1]
    else:
        found = [
            Suspect(**each, label_today=today[each["label"]], suggested_today=today[each["suggested"]])
            for each in doubted
            if today[each["label"]] != today[each["suggested"]]  # or a merge has left nothing to decide
        ]
    known = _states(version, [suspect.doubt for suspect in found])
    return [replace(suspect, state=known[suspect.doubt]) for suspect in found]


def _of_several(doubted: Mapping[str, Any], today: Mapping[str, str]) -> Suspect:
    def given_and_suggested(name: str) -> tuple[str, str]:
        opposite = bayes.several.opposite(name)
        return (opposite, name) if doubted["applies"] else (name, opposite)

    about = doubted["label"]
    label, suggested = given_and_suggested(about)
    label_today, suggested_today = given_and_suggested(today[about])
    return Suspect(
        number=doubted["number"],
        label=label,
        suggested=suggested,
        probability=doubted["probability"],
        label_probability=1 - doubted["probability"],
        label_today=label_today,
        suggested_today=suggested_today,
        about=about,
        about_today=today[about],
    )


def _states(version: Version, doubts: Sequence[Doubt]) -> dict[Doubt, State]:
    """Say what has become of each doubt. Only the examples that have been replaced since are read."""
    today = provenance.TodaysNames(version)
    numbers = {number for number, _ in doubts}
    live = Example.objects.live(today.question.dataset).filter(number__in=numbers)
    seen = version.training_examples().filter(number__in=numbers)
    same_rows = set(live.values_list("number", "added")) & set(seen.values_list("number", "added"))
    replaced = numbers - {number for number, _ in same_rows}

    content = ("number", "cells_json", today.question.stored_answer)
    then = {row[0]: row[1:] for row in seen.filter(number__in=replaced).values_list(*content)}
    now = {row[0]: row[1:] for row in live.filter(number__in=replaced).values_list(*content)}
    kept = kept_labels.still_kept(today.reader, numbers)

    def has_changed(number: int, about: str) -> bool:
        if number not in then or number not in now:
            return True
        (cells_then, stored_then), (cells_now, stored_now) = then[number], now[number]
        learnt = part_in_doubt(today.learnt(stored_then), about)
        return cells_now != cells_then or part_in_doubt(today.reader.names(stored_now), about) != learnt

    def state(number: int, about: str) -> State:
        if number in replaced and has_changed(number, about):
            return "changed"
        return "kept" if (number, about) in kept else "waiting"

    return {doubt: state(*doubt) for doubt in doubts}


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
def undo(version: Version, seen: Example, about: str = "", *, user: User | None) -> None:
    """Put a suspect back in the queue, as the version learnt it. Of several labels, only `about` is."""
    revisions.lock(seen.dataset)
    examples.require_live(seen)
    question = version.classifier.question
    assert question
    if source := provenance.trace_examples(version, [seen.number]).get(seen.number):
        learnt = source.answer_learnt or ()
        if question.several:
            corrections.set_applies(question, seen, about, applies=about in learnt, user=user)
        else:
            examples.relabel(seen, {question: learnt}, user=user)
    kept_labels.forget(question, seen.number, about)
