"""The released helpers of a public form's page."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse

from classifier.models import PublicForm
from classifier.services.intake import form_inputs
from classifier.web.public_forms import posts, sending
from classifier.web.public_forms.inputs import shown


@dataclass(frozen=True)
class Input:
    """One input, with what was typed in it. `kind` is its column's, or "extra"."""

    name: str
    kind: str
    options: list[str]
    value: str

    @property
    def title(self) -> str:
        return self.name.replace("_", " ")


def inputs(form: PublicForm, typed: Mapping[str, str]) -> list[Input]:
    """The form's inputs, followed by anything else that was typed."""
    found = []
    for each in shown(form_inputs.inputs_of(form), typed):
        kind = each.input.column.kind if each.input.column else "extra"
        found.append(Input(each.input.name, kind, list(each.options), each.value))
    return found


def receive(request: HttpRequest, form: PublicForm) -> HttpResponse:
    """Store what was posted to a form, or show it back."""
    return sending._take_post(request, form.key)


def show(
    request: HttpRequest, form: PublicForm, typed: dict[str, str], problem: str = "", status: int = 200
) -> HttpResponse:
    """The form's page, holding what was typed."""
    visit = sending._Visit(request, form, form_inputs.inputs_of(form), posts.Post(list(typed.items())))
    return visit.show(problem, status)
