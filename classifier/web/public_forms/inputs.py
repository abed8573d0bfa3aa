"""A public form's inputs as a page shows them, with what was typed and what is wrong with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from classifier.services.inbox import form_inputs
from classifier.services.inbox.form_inputs import HONEYPOT, default_title

# However many names a post makes up, the page that shows it back has a bounded number of inputs.
MOST_SHOWN_BACK = 60
THE_REST = "Other fields"


@dataclass(frozen=True)
class Shown:
    input: form_inputs.Input
    value: str = ""
    mistake: str = ""

    @property
    def options(self) -> Sequence[str]:
        """A value that is not among the choices is shown in a box, so that it is not lost."""
        return self.input.options if not self.value or self.value in self.input.options else ()

    @property
    def is_long(self) -> bool:
        column = self.input.column
        return (column is not None and column.is_text) or len(self.value.splitlines()) > 1


def shown(
    inputs: Sequence[form_inputs.Input], typed: Mapping[str, str], mistakes: Mapping[str, str] | None = None
) -> list[Shown]:
    """The inputs, followed by anything else that was typed, so that a refusal loses none of it."""
    known = {each.name for each in inputs} | {HONEYPOT}
    others = [(name, text) for name, text in typed.items() if name not in known]
    if rest := others[MOST_SHOWN_BACK:]:
        others[MOST_SHOWN_BACK:] = [(THE_REST, "\n".join(f"{name}: {text}" for name, text in rest))]
    mistakes = mistakes or {}
    return [
        *(Shown(each, typed.get(each.name, ""), mistakes.get(each.name, "")) for each in inputs),
        *(Shown(form_inputs.Input(name, default_title(name)), text) for name, text in others),
    ]
