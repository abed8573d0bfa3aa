"""A form's field for one question: its labels as ticks or radio buttons, and a box to find or add one."""

from collections.abc import Sequence
from typing import Any

from django import forms

from classifier.errors import Refusal
from classifier.models import Question
from classifier.services.data import labels
from classifier.services.data.label_book import LabelBook
from classifier.web.labelling.choices import Choice

# A field's value is a list of labels' keys, and of these.
NONE_APPLIES = "none"
TYPED = "typed:"


class Ticks(forms.Widget):
    template_name = "labelling/ticks.html"
    use_fieldset = True

    def __init__(self, question: Question, choices: Sequence[Choice], *, has_keys: bool) -> None:
        super().__init__()
        self.shown = {"question": question, "choices": choices, "has_keys": has_keys}

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        ticked = value or []
        typed = [each.removeprefix(TYPED) for each in ticked if each.startswith(TYPED)]
        return {**self.shown, "name": name, "ticked": ticked, "typed": typed}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        typed = data.get(f"{name}_typed", "")
        ticked = [each for each in data.getlist(name) if each]
        return [*ticked, TYPED + typed] if typed.strip() else ticked

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return f"{name}_typed" not in data and name not in data

    def id_for_label(self, id_: str) -> str:
        return ""


class AnswerField(forms.Field):
    """Cleans to the names of labels: an empty list if none applies, and None if it was left unanswered."""

    def __init__(
        self, question: Question, book: LabelBook, choices: Sequence[Choice], *, has_keys: bool = False
    ) -> None:
        widget = Ticks(question, choices, has_keys=has_keys)
        super().__init__(label=question.name, required=False, widget=widget)
        self.question = question
        self.book = book

    def clean(self, value: list[str]) -> list[str] | None:
        if NONE_APPLIES in value:
            if len(value) > 1:
                raise forms.ValidationError("Tick either some labels or “No label applies”, and not both.")
            return []
        try:
            names = sorted({self._name(each) for each in value})
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        if len(names) > 1 and not self.question.several:
            raise forms.ValidationError("This question takes one label. Choose one.")
        return names or None

    def _name(self, value: str) -> str:
        if value.startswith(TYPED):
            [name] = labels.spell(self.book, [value.removeprefix(TYPED)])
        else:
            name = self.book.name(int(value[:18])) if value.isdecimal() else None
        if name is None:
            raise Refusal("That is not one of this question's labels.")
        return name


def ticks_for(answer: Sequence[str] | None, book: LabelBook) -> list[str]:
    """The value that shows a stored answer."""
    if answer is None:
        return []
    known = [book.named(name) for name in answer]
    return [str(label.pk) for label in known if label] or [NONE_APPLIES]
