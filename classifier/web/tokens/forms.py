from typing import Any

from django import forms

from classifier.models import Role
from classifier.services import cleaning

POWERS = {
    Role.VIEWER: "Viewer: classifies and reads",
    Role.LABELLER: "Labeller: also relabels examples",
    Role.EDITOR: "Editor: also adds examples and trains",
}


class TokenForm(forms.Form):
    name = forms.CharField(
        label="What it is for",
        max_length=cleaning.NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "Help desk script", "dir": "auto"}),
    )

    def __init__(self, highest: Role, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["role"] = forms.TypedChoiceField(
            choices=[(role.value, title) for role, title in POWERS.items() if role <= highest],
            coerce=lambda value: Role(int(value)),
            initial=Role.VIEWER.value,
            widget=forms.RadioSelect,
        )
