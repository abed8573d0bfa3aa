"""The form with which an editor words, orders and publishes a public form."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.validators import URLValidator
from django.utils.functional import lazy

from classifier.models import Classifier, PublicForm
from classifier.services.inbox import form_files, form_inputs, public_forms
from classifier.services.inbox.form_inputs import HONEYPOT, Input
from classifier.services.submissions import contents

MOST_LINES = 200
LONGEST_LINE = 200


class LinesField(forms.CharField):
    """A list of strings, typed one to a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3, "dir": "auto"}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        stripped = (line.strip() for line in super().clean(value).splitlines())
        lines = list(dict.fromkeys(filter(None, stripped)))
        if len(lines) > MOST_LINES or any(len(line) > LONGEST_LINE for line in lines):
            raise forms.ValidationError(
                f"At most {MOST_LINES} lines, of up to {LONGEST_LINE} characters each."
            )
        return lines


@dataclass(frozen=True)
class Row:
    """The controls for one input."""

    input: Input
    title: forms.BoundField
    position: forms.BoundField
    required: forms.BoundField


class SettingsForm(forms.Form):
    title = forms.CharField(max_length=200, initial="Contact us")
    introduction = forms.CharField(required=False, max_length=5000, widget=forms.Textarea({"rows": 2}))
    extra_fields = LinesField(
        help_text="One a line, such as “Name” or “Reply address”. They are kept, but not learnt from. "
        "Once saved, they can be worded and placed above."
    )
    reply_field = forms.ChoiceField(
        label="The sender's address is in",
        required=False,
        help_text="That input is checked, and gets an e-mail keyboard. Replies to a delivered mail go to it.",
    )
    takes_files = forms.BooleanField(
        label="Let the sender attach files",
        required=False,
        help_text=lazy(lambda: f"Up to {form_files.limits()}. They are kept, and delivered.", str)(),
    )
    shows_verdict = forms.BooleanField(
        label="Tell the sender which label it was given",
        required=False,
        help_text="Only when the model is sure.",
    )
    redirect_url = forms.URLField(
        label="Thank-you page",
        required=False,
        max_length=1000,
        assume_scheme="https",
        validators=[URLValidator(["http", "https"])],
        help_text="An address on your own site to send people to afterwards, in place of our thank-you.",
    )

    def __init__(self, model: Classifier, published: PublicForm | None, **kwargs: Any) -> None:
        super().__init__(initial=dict(vars(published)) if published else None, **kwargs)
        self.stored = published or PublicForm(classifier_id=model.pk)
        self.inputs = form_inputs.inputs_of(self.stored)
        self.columns = [each.column for each in self.inputs if each.column]
        self._offer_reply_fields()
        self.rows = [self._add_row(each, position) for position, each in enumerate(self.inputs, start=1)]

        in_model_order = enumerate(contents.columns(model))
        asked_for = [(index, each) for index, each in in_model_order if each in self.columns]
        self.categories = {f"options_{index}": each for index, each in asked_for if each.is_category}
        offered = {each.name: list(each.options) for each in self.inputs}
        for name, column in self.categories.items():
            self.fields[name] = LinesField(
                label=f"Choices for “{column.name}”",
                help_text="One a line. Visitors will see these. With none, they type a value.",
                initial=offered[column.name] if published else public_forms.known_values(model, column),
            )

    @property
    def choice_lists(self) -> list[forms.BoundField]:
        return [self[name] for name in self.categories]

    def clean_extra_fields(self) -> list[str]:
        names = self.cleaned_data["extra_fields"]
        taken = {HONEYPOT, *(column.name for column in self.columns)}
        if clashes := [name for name in names if name in taken]:
            raise forms.ValidationError(f"The form already has a field “{clashes[0]}”.")
        return names

    def fields_to_store(self) -> dict[str, Any]:
        """The `PublicForm`'s fields. What is set for a column that the model lacks today is kept."""
        data = self.cleaned_data
        plain = ("title", "introduction", "extra_fields", "takes_files", "shows_verdict", "redirect_url")
        options = {column.name: data[name] for name, column in self.categories.items()}
        return {
            **{name: data[name] for name in plain},
            "options": self.stored.options | options,
            "inputs": self._edited_inputs(),
            "reply_field": self._chosen_reply_field(),
        }

    def _offer_reply_fields(self) -> None:
        field: Any = self.fields["reply_field"]
        field.choices = [("", "No input"), *((each.name, each.name) for each in self.inputs)]
        self.initial["reply_field"] = next((each.name for each in self.inputs if each.is_reply_address), "")

    def _add_row(self, shown: Input, position: int) -> Row:
        name = shown.name
        self.fields[f"title:{name}"] = forms.CharField(
            required=False,
            max_length=LONGEST_LINE,
            initial=shown.title,
            widget=forms.TextInput({"aria-label": f"Wording of {name}", "dir": "auto"}),
        )
        self.fields[f"position:{name}"] = forms.IntegerField(
            required=False, initial=position, widget=forms.NumberInput({"aria-label": f"Place of {name}"})
        )
        self.fields[f"required:{name}"] = forms.BooleanField(
            required=False,
            initial=shown.is_required,
            widget=forms.CheckboxInput({"aria-label": f"{name} is required"}),
        )
        return Row(shown, self[f"title:{name}"], self[f"position:{name}"], self[f"required:{name}"])

    def _edited_inputs(self) -> list[dict[str, Any]]:
        posted = [row for row in self.rows if row.title.name in self.data]
        edited = {
            row.input.name: {
                "name": row.input.name,
                "title": self._wording_of(row),
                "required": self.cleaned_data[row.required.name],
            }
            for row in sorted(posted, key=self._place_of)
        }
        return [*edited.values(), *(each for each in self.stored.inputs if each["name"] not in edited)]

    def _wording_of(self, row: Row) -> str:
        """A title that merely repeats the name is not stored, so that it follows a renaming."""
        title = self.cleaned_data[row.title.name]
        return "" if title == form_inputs.default_title(row.input.name) else title

    def _place_of(self, row: Row) -> tuple[int, int]:
        """An input that is moved to another's place goes before it if moving up, and after it if not."""
        was = row.position.initial
        wanted = self.cleaned_data[row.position.name]
        if wanted is None:
            wanted = was
        return wanted, wanted - was

    def _chosen_reply_field(self) -> str | None:
        """Until the editor chooses, an extra field that is named like an address is taken for it."""
        if "reply_field" not in self.data:
            return self.stored.reply_field
        chosen = self.cleaned_data["reply_field"]
        if not chosen and not self.initial["reply_field"] and self.stored.reply_field != "":
            return None
        return chosen
