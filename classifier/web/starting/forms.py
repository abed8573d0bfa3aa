from collections.abc import Sequence
from typing import Any

from django import forms

from classifier.models import Label

_EXAMPLE = "Billing = invoices, refunds and being charged twice\nDelivery = late or damaged parcels\nOther"


def lines(text: str) -> list[str]:
    """Each different line that is not blank."""
    return list(dict.fromkeys(line.strip() for line in text.split("\n") if line.strip()))


class LabelsForm(forms.Form):
    name = forms.CharField(
        label="What are you sorting?", max_length=100, help_text="Such as Support messages."
    )
    labels = forms.CharField(
        label="The labels to sort them into",
        widget=forms.Textarea({"rows": 6, "dir": "auto", "placeholder": _EXAMPLE}),
        help_text="One to a line. After “ = ” you can say what it means, which helps a model to start. "
        "You can add, rename and merge labels later.",
    )
    several = forms.BooleanField(
        label="A text can have several labels",
        required=False,
        help_text="Such as a comment with two themes. This cannot be changed later.",
    )

    def clean_labels(self) -> dict[str, str]:
        """Each label's name, with its description or a blank."""
        parted = (line.partition(" = ") for line in lines(self.cleaned_data["labels"]))
        return {name: description for name, _, description in parted}


def box_name(label: Label) -> str:
    return f"label{label.pk}"


class ExamplesForm(forms.Form):
    """A box for each label, with an example to a line."""

    def __init__(self, labels: Sequence[Label], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.labels = labels
        for label in labels:
            self.fields[box_name(label)] = forms.CharField(
                label=label.name, required=False, widget=forms.Textarea({"rows": 5, "dir": "auto"})
            )

    def boxes(self) -> list[tuple[Label, forms.BoundField]]:
        return [(label, self[box_name(label)]) for label in self.labels]

    def texts(self) -> dict[int, list[str]]:
        """What was typed, by the label's id."""
        return {label.pk: lines(self.cleaned_data[box_name(label)]) for label in self.labels}
