from typing import Any

from django import forms

from classifier.models.questions import LABEL_LENGTH
from classifier.web.starting.forms import lines


class NewQuestionForm(forms.Form):
    name = forms.CharField(
        label="What to call it",
        max_length=LABEL_LENGTH,
        widget=forms.TextInput({"autocomplete": "off", "dir": "auto"}),
        help_text="Such as Urgency, or Themes.",
    )
    labels = forms.CharField(
        label="Its labels",
        required=False,
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
        help_text="One to a line. You can add more later.",
    )
    several = forms.BooleanField(
        label="An example can have several of these labels",
        required=False,
        help_text="This cannot be changed later.",
    )

    def clean_labels(self) -> list[str]:
        return lines(self.cleaned_data["labels"])


class QuestionForm(forms.Form):
    """Either a new name, or the button that removes the question."""

    name = forms.CharField(required=False, max_length=LABEL_LENGTH)
    remove = forms.BooleanField(required=False)


class DeletionForm(forms.Form):
    name = forms.CharField(
        label="To confirm, type the project's name", widget=forms.TextInput({"autocomplete": "off"})
    )

    def __init__(self, project_name: str, **options: Any) -> None:
        super().__init__(**options)
        self.project_name = project_name

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self.project_name:
            raise forms.ValidationError(f"Type “{self.project_name}” exactly.")
        return self.project_name
