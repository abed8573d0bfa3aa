"""Which of a file's columns feeds each of a model's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from classifier import tabular
from classifier.columns import Column, Kind, features_among
from classifier.errors import Refusal
from classifier.models import Dataset, Upload, Version
from classifier.services import uploads
from classifier.services.data import column_edits, column_history
from classifier.tabular.formula_escaping import unescape
from classifier.tabular.guess import predictions
from classifier.tabular.names import find, listed, position

# The name of a model's column -> the name of the file's, or None to leave it blank.
Sources = Mapping[str, str | None]


class Unmatched(Refusal):
    """One of the model's columns has no counterpart in the file."""


@dataclass(frozen=True)
class Inputs:
    """The columns that one or more of a dataset's models read, in the dataset's order."""

    dataset: Dataset | None
    columns: Sequence[Column]


def inputs_of(versions: Sequence[Version]) -> Inputs:
    """What some versions read between them. If there are several, a column has today's name."""
    dataset = versions[0].classifier.dataset
    if dataset is None or len(versions) == 1:
        return Inputs(dataset, versions[0].model.columns)
    columns = []
    readings = zip_longest(*(version.model.columns for version in versions))
    for today, read_as in zip(dataset.columns, readings, strict=False):
        # A file's decimal mark is settled by the columns that any model reads as numbers.
        strictest = max(filter(None, read_as), key=lambda column: (column.is_number, column.is_feature))
        columns.append(Column(today.name, strictest.kind))
    return Inputs(dataset, columns)


def inspect(upload: Upload, inputs: Inputs, choices: tabular.Choices) -> tabular.Layout:
    """What a file to classify holds, with its columns named as the inputs wherever they match."""
    choices = replace(choices, unlabelled=True)
    try:
        return uploads.inspect(upload, expecting(inputs, choices))
    except Refusal:
        # An import needs a file with no header to fit its columns. Here, they can be matched by hand.
        return uploads.inspect(upload, choices)


def expecting(inputs: Inputs, choices: tabular.Choices) -> tabular.Choices:
    """The choices for a file that should have these columns, under any name that they have had."""
    columns = inputs.columns
    other_names = column_history.other_names(inputs.dataset, columns)
    return replace(choices, expected=tuple(columns), other_names=other_names)


def guess(columns: Sequence[Column], layout: tabular.Layout) -> dict[str, str | None]:
    """Pairs each of the model's columns with the file's of the same name, or with None.

    A text column with no namesake takes the file's spare text, if there is just one of each.
    """
    sources = {
        each.name: each.name if each.name in layout.names else None for each in features_among(columns)
    }
    lacking = [each.name for each in columns if each.is_text and not sources[each.name]]
    ours = [layout.names[place] for place in predictions.added(layout.names)]
    spare = [each for each in layout.columns if each.name not in sources and each.name not in ours]
    texts = [each for each in spare if each.is_text] or features_among(spare) or spare
    if len(lacking) == len(texts) == 1 and (texts[0].is_text or len(sources) == 1):
        sources[lacking[0]] = texts[0].name
    return sources


def resolve(inputs: Inputs, layout: tabular.Layout, given: Sources) -> dict[str, str | None]:
    """The guess with the user's corrections. A column is left blank only if the user said so."""
    columns = inputs.columns
    aliases = column_edits.aliases(inputs.dataset, columns)
    sources = guess(columns, layout)
    names = list(sources)
    settled = {name for name in sources if sources[name]}
    for name, source in given.items():
        name = _name_among(names, name, aliases, "model column")
        sources[name] = _name_among(layout.names, source, layout.read_as, "column") if source else None
        settled.add(name)
    if missing := [name for name in names if name not in settled]:
        raise Unmatched(
            f"The file has no column for {listed(missing)}. Its columns are {listed(layout.names)}."
        )
    if not any(sources.values()):
        raise Refusal("Choose a column of the file for at least one of the model's.")
    return sources


def _name_among(names: Sequence[str], given: str, others: Mapping[str, str], what: str) -> str:
    """The name that the user means, who may have given one of the `others` for it."""
    other = position(given, list(others))
    if other is not None and position(given, names) is None:
        given = list(others.values())[other]
    return names[find(given, names, what)]


def fitted(upload: Upload, inputs: Inputs, choices: tabular.Choices, sources: Sources) -> tabular.Layout:
    """The layout with the columns that feed numbers read as numbers, which settles the decimal mark."""
    columns = inputs.columns
    layout = inspect(upload, inputs, choices)
    numbers: dict[str, Kind] = {
        source: "number" for each in columns if each.is_number and (source := sources[each.name])
    }
    if all(Column(name, "number") in layout.columns for name in numbers):
        return layout
    return inspect(upload, inputs, replace(choices, kinds=numbers, header=layout.header))


def as_written(layout: tabular.Layout) -> list[Column]:
    """The file's columns under its own names. None is a number, as each cell keeps its own type."""
    names = layout.heading or layout.source.names
    if not names or layout.source.invented:
        names = layout.names
    if layout.separator:
        names = list(map(unescape, names))
    return [
        Column(name, "text" if column.is_text else "category")
        for name, column in zip(names, layout.columns, strict=True)
    ]
