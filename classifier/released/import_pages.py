"""The released helpers of a file's preview."""

from collections.abc import Mapping
from typing import Any

from django.http import QueryDict

from classifier import tabular
from classifier.columns import KIND_CHOICES
from classifier.models import Dataset
from classifier.web.imports import forms, questions

ROLES = [("label", "Label"), *KIND_CHOICES]
_ROLES_WHEN_APPENDING = [("label", "Label"), ("ignore", "Ignore")]


def roles_in(layout: tabular.Layout) -> dict[str, str]:
    """Each of the file's columns, in order, as "label" or its kind."""
    kinds = {column.name: column.kind for column in layout.columns}
    return {name: kinds.get(name, "label") for name in layout.names}


def chosen_roles(guessed: tabular.Layout, data: Mapping[str, Any]) -> dict[str, Any]:
    """The user's corrections, as arguments of Choices. `data["label"]` names the label that was on show."""
    posted = {name: data[name] for name in data}
    if data.get("label") in guessed.names:
        posted["shown_target"] = str(guessed.names.index(data["label"]))
    answers = questions.answers(guessed, posted)
    return {name: answers[name] for name in ("label", "unlabelled", "kinds") if name in answers}


def corrections(layout: tabular.Layout, data: QueryDict, dataset: Dataset | None) -> dict[str, Any]:
    """The same, without the kinds where a dataset has settled them."""
    chosen = chosen_roles(layout, data)
    if chosen and dataset:
        chosen["kinds"] = {}
    return chosen


def shown_columns(layout: tabular.Layout, dataset: Dataset | None) -> dict[str, Any]:
    """Each column's role, and the roles to choose from. A column that is new to a dataset is ignored."""
    settled = {column.name for column in dataset.columns} if dataset else set()
    columns = []
    for name, role in roles_in(layout).items():
        is_new = dataset is not None and name not in settled and role != "label"
        columns.append({"name": name, "role": "ignore" if is_new else role, "settled": name in settled})
    roles = _ROLES_WHEN_APPENDING if dataset else ROLES
    return {"layout": layout, "columns": columns, "roles": roles, "fingerprint": forms.fingerprint(layout)}
