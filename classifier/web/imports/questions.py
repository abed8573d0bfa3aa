"""What the preview asks about a file's columns, and the user's answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from classifier import tabular
from classifier.columns import KIND_CHOICES, KINDS, TRAITS, Kind
from classifier.models import Dataset
from classifier.tabular.names import listed
from classifier.web.imports.forms import fingerprint

LABEL = "label"
NOTHING = "nothing"
FLAGS = "flags"
_SHOWN_VALUES = 3
_SHOWN_LABELS = 8

Options = list[tuple[str, str]]


@dataclass(frozen=True)
class Use:
    """How one of the file's columns will be used. With no options, that is settled."""

    name: str
    role: str  # LABEL, or a kind
    title: str
    sentence: str
    values: list[str]
    options: Options
    doubt: str | None = None  # about the order of its days and months


def asked(layout: tabular.Layout, dataset: Dataset | None) -> dict[str, Any]:
    """The template's context for the question of the label, and for the use of each column."""
    settled = {column.name for column in dataset.shown_columns.values()} if dataset else set()
    settled.update(layout.removed)
    settled.discard(layout.label or "")
    targets = [(str(index), name) for index, name in enumerate(layout.names) if name not in settled]
    if layout.flags:
        targets.append((FLAGS, f"Whichever is marked of {listed(layout.flags, 3)}"))
    targets.append((NOTHING, "Nothing yet: the examples have no labels"))
    labels = list(layout.label_counts.items())
    return {
        "fingerprint": fingerprint(layout),
        "targets": targets,
        "target": _target(layout),
        "labels": labels[:_SHOWN_LABELS],
        "more_labels": len(labels[_SHOWN_LABELS:]),
        "columns": [_use(layout, name, dataset, name in settled) for name in layout.names],
    }


def answers(guessed: tabular.Layout, data: Mapping[str, Any]) -> dict[str, Any]:
    """The user's corrections, as arguments of Choices. They lapse if the columns are no longer the same."""
    if data.get("columns") != fingerprint(guessed):
        return {}
    roles = [data.get(f"role_{index}", _role(guessed, name)) for index, name in enumerate(guessed.names)]
    shown = data.get("shown_target", _target(guessed))
    target = _chosen_target(data, shown, roles)
    names = {str(index): name for index, name in enumerate(guessed.names)}
    is_unlabelled = target != FLAGS and target not in names
    keeps_label = target == shown and not is_unlabelled
    named_roles = zip(guessed.names, roles, strict=True)
    return {
        "label": names.get(target),
        "one_hot": target == FLAGS,
        "unlabelled": is_unlabelled,
        "yes_no": (keeps_label and data.get("yes_no")) or None,
        "kinds": {name: cast(Kind, role) for name, role in named_roles if role in KINDS},
    }


def _chosen_target(data: Mapping[str, Any], shown: str, roles: list[str]) -> str:
    """The label can be chosen in the question, or beside a column. Whichever has changed decides."""
    if data.get("target", shown) != shown:
        return data["target"]
    for index, role in enumerate(roles):
        if role == LABEL and str(index) != shown and f"role_{index}" in data:
            return str(index)
    # Giving the label's column a kind leaves no label.
    return NOTHING if data.get(f"role_{shown}", LABEL) != LABEL else shown


def _target(layout: tabular.Layout) -> str:
    if layout.is_one_hot:
        return FLAGS
    return str(layout.names.index(layout.label)) if layout.label else NOTHING


def _role(layout: tabular.Layout, name: str) -> str:
    return next((column.kind for column in layout.columns if column.name == name), LABEL)


def _use(layout: tabular.Layout, name: str, dataset: Dataset | None, is_settled: bool) -> Use:
    role = _role(layout, name)
    place = layout.names.index(name)
    cells = dict.fromkeys(cell for row in layout.preview if (cell := row.raw[place]))
    values = list(cells)[:_SHOWN_VALUES]
    options = [] if is_settled else _options(layout, name, dataset)
    if role == LABEL and layout.is_one_hot:
        return Use(name, role, "Label", "marks one of the labels", values, [])
    if role == LABEL:
        return Use(name, role, "Label", "is what the model will predict", values, options)
    if name in layout.removed:
        sentence = "was removed from the dataset, so its cells are kept out of sight"
        return Use(name, "ignore", "Removed", sentence, values, [])
    traits = TRAITS[cast(Kind, role)]
    sentence = traits.use
    dated = [column.name for column in (dataset.columns if dataset else layout.columns) if column.is_date]
    if name in dated[1:]:
        sentence = f"is kept as it is written. Only “{dated[0]}” says which examples are the newest"
    elif dataset and not is_settled:
        sentence = f"is new to the dataset, and {sentence}"
    doubt = layout.unordered.get(name) if role == "ignore" else None
    return Use(name, role, traits.title, sentence, values, options, doubt)


def _options(layout: tabular.Layout, name: str, dataset: Dataset | None) -> Options:
    if dataset:
        return [(LABEL, "Label"), ("ignore", TRAITS["ignore"].title)]
    needs_order = name in layout.unordered
    kinds = [each for each in KIND_CHOICES if not (needs_order and TRAITS[each[0]].date_order == "unstated")]
    return [(LABEL, "Label"), *kinds]
