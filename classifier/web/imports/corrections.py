"""What the user has said on the preview about a file's questions and columns.

Each column has a role: a kind, `LABEL`, `SEVERAL`, or one of a group of tick columns. A question's own
controls are known by the place of its first column.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from classifier import tabular
from classifier.columns import KINDS
from classifier.web.imports.forms import fingerprint

LABEL = "label"
SEVERAL = "several"
NOTHING = "nothing"
FLAGS = "flags"
_TICKS = "ticks:"
_NEW_GROUP = _TICKS + "new"

Posted = Mapping[str, Any]


def place_of(layout: tabular.Layout, question: tabular.FileQuestion) -> int:
    return layout.names.index(question.columns[0])


def tick_role(layout: tabular.Layout, question: tabular.FileQuestion) -> str:
    return f"{_TICKS}{place_of(layout, question)}"


def roles_in(layout: tabular.Layout) -> list[str]:
    """Each column's role, as the file is read now."""
    roles: dict[str, str] = {column.name: column.kind for column in layout.columns}
    for question in layout.questions:
        role = tick_role(layout, question) if question.has_ticks else SEVERAL if question.several else LABEL
        roles |= dict.fromkeys(question.columns, role)
    return [roles[name] for name in layout.names]


def target_of(layout: tabular.Layout) -> str | None:
    """The answer to “What should the model predict?”, or None if that takes more than one choice to say."""
    if not layout.questions:
        return NOTHING
    first = layout.questions[0]
    if not layout.has_one_label or (first.has_ticks and first.columns != layout.flags):
        return None
    return FLAGS if first.has_ticks else str(place_of(layout, first))


def as_choices(guessed: tabular.Layout, data: Posted) -> dict[str, Any]:
    """The corrections, as arguments of Choices. They lapse if the columns are no longer the same."""
    if data.get("columns") != fingerprint(guessed):
        return {}
    roles = [data.get(f"role_{place}", role) for place, role in enumerate(roles_in(guessed))]
    roles = [_unless_dissolved(role, data) for role in roles]
    if data.get("target", "") not in ("", data.get("shown_target", target_of(guessed))):
        roles = _with_target(guessed, roles, data["target"])
        data = {"blank": data.get("blank")}
    elif ends := new_group(guessed, data):
        roles = [_NEW_GROUP if min(ends) <= place <= max(ends) else role for place, role in enumerate(roles)]
    questions = _questions(guessed, roles, data)
    return {
        "questions": questions,
        "unlabelled": not questions,
        "blank": data.get("blank") if data.get("blank") in ("none", "unanswered") else None,
        "kinds": {name: role for name, role in zip(guessed.names, roles, strict=True) if role in KINDS},
    }


def new_group(layout: tabular.Layout, data: Posted) -> list[int]:
    """The places of the two ends of a group of tick columns, once both are chosen."""
    places = {str(place): place for place in range(len(layout.names))}
    ends = [places[end] for name in ("ticks_from", "ticks_to") if (end := data.get(name)) in places]
    return ends if len(ends) == 2 else []


def _unless_dissolved(role: str, data: Posted) -> str:
    """A whole group can be given a kind at once."""
    use = data.get(f"group_{role.removeprefix(_TICKS)}") if role.startswith(_TICKS) else None
    return use if use in KINDS else role


def _with_target(layout: tabular.Layout, roles: list[str], target: str) -> list[str]:
    """The roles once the one label has moved. A column that had it is guessed afresh."""
    moved = []
    for place, (name, role) in enumerate(zip(layout.names, roles, strict=True)):
        if target == str(place):
            moved.append(LABEL)
        elif target == FLAGS and name in layout.flags:
            moved.append(_NEW_GROUP)
        else:
            moved.append(role if role in KINDS else "")
    return moved


def _questions(layout: tabular.Layout, roles: list[str], data: Posted) -> tuple[tabular.Asked, ...]:
    """Those that were shown keep their order, and any new one comes last."""
    asked: dict[str, tabular.Asked] = {}
    groups = defaultdict(list)
    for place, (name, role) in enumerate(zip(layout.names, roles, strict=True)):
        if role in (LABEL, SEVERAL):
            asked[str(place)] = tabular.Asked(
                name, several=role == SEVERAL, name=data.get(f"name_{place}", "")
            )
        elif role.startswith(_TICKS):
            groups[role.removeprefix(_TICKS)].append((name, name))
    for group, columns in groups.items():
        several = {LABEL: False, SEVERAL: True}.get(data.get(f"group_{group}", ""))
        asked[group] = tabular.Asked(
            ticks=tuple(columns), several=several, name=data.get(f"name_{group}", "")
        )
    shown = data.get("order", "").split() or [str(place_of(layout, each)) for each in layout.questions]
    return tuple(asked[each] for each in dict.fromkeys([*shown, *asked]) if each in asked)
