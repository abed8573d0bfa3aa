from typing import Any

from django import forms

from classifier.models import Role
from classifier.models.teams import NarrowRole
from classifier.services import cleaning
from classifier.services.people import tokens

POWERS: dict[tokens.TokenRole, str] = {
    NarrowRole.CLASSIFY: "Classify only: gets a model's answers, and reads nothing",
    NarrowRole.SUBMIT: "Submit only: puts messages in an inbox, and reads nothing",
    Role.VIEWER: "Viewer: classifies, reads every message and example, and downloads models",
    Role.LABELLER: "Labeller: a viewer that also submits and labels",
    Role.EDITOR: "Editor: also adds examples, trains, and sets rules and destinations",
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
            choices=[(role.value, POWERS[role]) for role in tokens.roles_open_to(highest)],
            coerce=lambda value: tokens.role_numbered(int(value)),
            initial=NarrowRole.CLASSIFY.value,
            widget=forms.RadioSelect,
        )
