from typing import Any

from django import forms

from classifier.models import Role, Team
from classifier.services import cleaning

POWERS = {
    Role.VIEWER: "reads and classifies",
    Role.LABELLER: "also labels examples",
    Role.EDITOR: "also imports, edits, trains, publishes and deletes",
    Role.OWNER: "also manages the team and its members",
}


def to_role(value: str) -> Role:
    return Role(int(value))


class NameForm(forms.Form):
    name = forms.CharField(
        label="Team name", max_length=cleaning.NAME_LENGTH, widget=forms.TextInput({"dir": "auto"})
    )


class DeletionForm(forms.Form):
    confirmation = forms.CharField(
        label="Type the team’s name to confirm",
        widget=forms.TextInput({"dir": "auto", "autocomplete": "off"}),
    )

    def __init__(self, team: Team, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.team = team

    def clean_confirmation(self) -> None:
        if self.cleaned_data["confirmation"].split() != self.team.name.split():
            raise forms.ValidationError("That is not this team’s name, so nothing was deleted.")


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=to_role)


class InvitationForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=[(role.value, f"{role.label}: {powers}") for role, powers in POWERS.items()],
        coerce=to_role,
        initial=Role.LABELLER.value,
        widget=forms.RadioSelect,
    )
    note = forms.CharField(
        label="Who it is for (optional)",
        required=False,
        max_length=100,
        help_text="A reminder for the team’s owners. Nothing is sent: you pass the link on yourself.",
        widget=forms.TextInput({"dir": "auto"}),
    )
