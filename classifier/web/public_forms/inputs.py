"""A public form's inputs, for its own page and for the snippet."""

from collections.abc import Mapping
from dataclasses import dataclass

from classifier.models import PublicForm
from classifier.services.intake import public_forms

HONEYPOT = "leave_this_empty"


@dataclass(frozen=True)
class Input:
    name: str
    kind: str
    options: list[str]
    value: str

    @property
    def title(self) -> str:
        return self.name.replace("_", " ")


def inputs(form: PublicForm, typed: Mapping[str, str]) -> list[Input]:
    """Anything else that was typed is included, so that a refusal loses none of it."""
    kinds = {column.name: column.kind for column in public_forms.columns(form.classifier)}
    found = []
    for name in dict.fromkeys([*kinds, *form.extra_fields, *typed]):
        options, value = form.options.get(name, []), typed.get(name, "")
        listed = options if not value or value in options else []
        found.append(Input(name, kinds.get(name, "extra"), listed, value))
    return found
