"""The names that a file's columns go by: their own, or those of the dataset or model that it is for."""

from collections.abc import Sequence
from dataclasses import replace

from classifier.errors import Refusal
from classifier.tabular.answers.questions import unmarked
from classifier.tabular.formula_escaping import unescape
from classifier.tabular.guess import kinds, predictions
from classifier.tabular.guess.header import Table
from classifier.tabular.guess.kinds import Values
from classifier.tabular.layout import Choices
from classifier.tabular.names import find, key, listed, position, unique
from classifier.tabular.source import Source


def in_file(source: Source, table: Table, values: list[Values], choices: Choices) -> list[str]:
    """The columns' names as the header gives them or, without one, by position. Then any `renames`."""
    if table.heading is not None and not source.invented:
        names = _from_header(source, table.heading, table.full_names, choices)
    else:
        names = unique(_by_position(source, table, values, choices))
    for index, new in {find(old, names): new for old, new in choices.renames.items()}.items():
        # The column that had the name gives it up.
        names = [set_apart(name) if key(name) == key(new) else name for name in names]
        names[index] = new
    return unique(names)


def as_expected(written: Sequence[str], choices: Choices) -> list[str]:
    """The names, with each expected column spelled as expected, even if the file uses another name for it."""
    names = _apart_from_predictions(written, choices)
    wanted = [column.name for column in (*choices.expected, *choices.removed)]
    wanted += [question.name for question in choices.known]
    for name in wanted:
        if (found := position(name, names)) is not None:
            names[found] = name
    for other, name in choices.other_names.items():
        found = position(other, names)
        if found is not None and name in wanted and name not in names and names[found] not in wanted:
            names[found] = name
    return names


def with_choices_renamed(choices: Choices, written: Sequence[str], names: Sequence[str]) -> Choices:
    """The user may call a column what the file calls it, or what it is read as."""

    def read_as(name: str) -> str:
        found = position(name, written)
        return name if found is None or position(name, names) is not None else names[found]

    chosen_kinds = {read_as(name): kind for name, kind in choices.kinds.items()}
    questions = tuple(
        replace(
            asked,
            column=asked.column and read_as(unmarked(asked.column)),
            ticks=tuple((read_as(first), read_as(last)) for first, last in asked.ticks),
        )
        for asked in choices.questions
    )
    label = choices.label and read_as(unmarked(choices.label))
    return replace(choices, label=label, questions=questions, kinds=chosen_kinds)


def set_apart(name: str) -> str:
    """A name for a column of the file that is not the dataset's column of that name."""
    return f"{name[:180]} (in the file)"


def _apart_from_predictions(written: Sequence[str], choices: Choices) -> list[str]:
    """The `status` that classifying added must not fill a column of that name that models learn from."""
    features = {key(column.name) for column in choices.expected if column.is_feature}
    if predictions.PREDICTED.name in features:
        return list(written)
    clashing = [place for place in predictions.added(written) if key(written[place]) in features]
    return unique([set_apart(name) if place in clashing else name for place, name in enumerate(written)])


def _from_header(
    source: Source, heading: list[str], full_names: list[str] | None, choices: Choices
) -> list[str]:
    def read(cells: list[str]) -> list[str]:
        return unique([unmarked(unescape(cell) if source.separator else cell) for cell in cells])

    if full_names is None:
        return read(heading)
    # A dataset or a command may know a part of a survey's question by its plain name, such as `column 3`.
    known = choices.named()
    pairs = zip(read(heading), read(full_names), strict=True)
    return unique([plain if key(plain) in known else full for plain, full in pairs])


def _by_position(source: Source, table: Table, values: list[Values], choices: Choices) -> list[str]:
    """Names for a file that has none of its own."""
    expected = [column.name for column in choices.expected]
    features = [column.name for column in choices.expected if column.is_feature]
    label_name = choices.known[0].name if choices.known else "label"
    if source.names is not None:
        texts = [column.name for column in choices.expected if column.is_text] or features
        if len(texts) == 1:
            return [texts[0], *source.names[1:-1], label_name]
        return list(source.names)
    for wanted in filter(None, (expected, features)):
        if table.width == len(wanted):
            return wanted
        if table.width == len(wanted) + 1:
            first = kinds.likeliest_label([""] * table.width, values, [0, len(wanted)]) == 0
            return (
                [label_name, *wanted]
                if first and not choices.expected[0].is_category
                else [*wanted, label_name]
            )
    if expected and not choices.renames:
        raise Refusal(
            f"The file has no header, and its {table.width} columns do not match {listed(expected)}. "
            "Add a header that names them."
        )
    return [""] * table.width
