"""The kind of each column but the label: the user's choice, the dataset's, the file's own, or a guess."""

from dataclasses import dataclass, field

from classifier.columns import TRAITS, Column, Kind
from classifier.tabular.guess import date_order, exports, kinds, label, predictions
from classifier.tabular.guess.header import Table
from classifier.tabular.guess.kinds import Values
from classifier.tabular.guess.label import Sample
from classifier.tabular.guess.questions import Chosen
from classifier.tabular.layout import Choices
from classifier.tabular.names import find, listed, quote
from classifier.tabular.numbers import is_missing
from classifier.tabular.source import Source

# A column's index -> why it starts as ignored, or None where that needs no remark.
Unused = dict[int, str | None]


@dataclass
class Uses:
    columns: dict[int, Column] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unordered: dict[str, str] = field(default_factory=dict)


def unused(table: Table, sample: Sample, choices: Choices) -> Unused:
    """The columns that are neither label nor feature, whatever their values are."""
    found: Unused = {
        index: f"it is {program}'s own record" for index, program in exports.bookkeeping(sample.names).items()
    }
    found |= dict.fromkeys(predictions.added(sample.names), "a model added it, when the file was classified")
    removed = {column.name for column in choices.removed}
    found |= {index: None for index, name in enumerate(sample.names) if name in removed}
    most = max(map(len, sample.values))
    for index, name in enumerate(table.full_names or table.heading or ()):
        values = sample.values[index]
        if name.strip():
            continue
        if len(values) < most / 2:
            found[index] = None  # a remark typed beside the table
        elif index == 0 and _names_the_rows(values, sample):
            found[index] = "it only numbers or names the rows"
    return found


def decide(source: Source, sample: Sample, chosen: Chosen, choices: Choices, passed_over: Unused) -> Uses:
    """Gives each column its kind, with a note wherever that might surprise."""
    names = sample.names
    labels = {names.index(name) for question in chosen.questions for name in question.columns}
    leaks = sorted((chosen.leaks | label.siblings(sample, chosen.single)) - labels)
    passed_over = passed_over | dict.fromkeys(leaks)
    expected = {column.name: column.kind for column in (*choices.expected, *choices.removed)}
    given = {find(name, names): kind for name, kind in choices.kinds.items()}
    declared = dict(enumerate(source.kinds))
    others = [index for index in range(len(names)) if index not in labels]
    uses = Uses()
    for index in others:
        name = names[index]
        present = [value for value in sample.values[index] if not is_missing(value)]
        reason = None
        kind: Kind | None
        if choices.appending:
            kind = expected.get(name, "ignore")
        elif index in given:
            kind = date_order.settled_kind(name, present, given[index])
        else:
            kind = expected.get(name) or declared.get(index)
        if kind is None and index in passed_over:
            kind = "ignore"
            reason = passed_over[index]
        elif kind is None:
            kind, reason = kinds.kind_of(name, sample.values[index], alone=len(others) == 1)
        uses.columns[index] = Column(name, kind)
        if reason:
            start = "ignored" if kind == "ignore" else f"a {kind}"
            uses.notes.append(f"{quote(name)} starts as {start} because {reason}.")
        uses.notes += filter(None, [date_order.doubt(name, present, kind)])
        if index not in given and name not in expected:
            uses.notes += filter(None, [_doubt_of_decimals(name, present, kind)])
        if not choices.appending and kinds.are_dates(present) and date_order.shown_kind(present) is None:
            uses.unordered[name] = date_order.question(present)
    ignored = [names[at] for at in leaks if uses.columns[at].kind == "ignore" and at not in given]
    if ignored and not choices.appending:
        start = (
            "starts as ignored because it holds"
            if len(ignored) == 1
            else "start as ignored because they hold"
        )
        uses.notes.append(f"{listed(ignored, 5)} {start} other labels, which could give the answer away.")
    return uses


def _names_the_rows(values: Values, sample: Sample) -> bool:
    """pandas and R leave their index's name blank. It may be shuffled, or repeat after a join."""
    distinct = len(set(values))
    if all(map(str.isdecimal, values)):
        return distinct > len(values) / 4 and distinct > 2
    is_text = kinds.kind_of("", values)[0] == "text"
    return (
        distinct == len(values) > 2 and not is_text and not kinds.are_dates(values) and len(sample.names) > 2
    )


def _doubt_of_decimals(name: str, values: Values, kind: Kind) -> str | None:
    cell = kinds.could_be_choices(values) if TRAITS[kind].evidence == "number" else None
    if cell is None:
        return None
    read = f"In {quote(name)}, {quote(cell)} is read as a decimal."
    return f"{read} If it lists two choices, make the column text."
