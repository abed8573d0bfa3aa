"""Languages in an inbox: the field that requires some, and the change to the multilingual encoder."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Role
from classifier.services.classifiers import other_languages
from classifier.services.submissions import message_languages
from classifier.web.pages import Request


class LanguagesField(forms.CharField):
    """Takes names or codes with commas between, and gives codes."""

    def __init__(self) -> None:
        super().__init__(
            label="Only in these languages",
            required=False,
            max_length=2_000,
            widget=forms.TextInput({"autocomplete": "off"}),
            help_text="Optional. Such as “German, French” or “not English”. A message that is too short "
            "to tell has none of them: add “unknown” to take those too.",
        )

    def prepare_value(self, value: Sequence[str] | str | None) -> str | None:
        if value is None or isinstance(value, str):
            return value
        return ", ".join(map(message_languages.name_of, value))

    def clean(self, value: Any) -> list[str]:
        try:
            return message_languages.to_store(super().clean(value).split(",")) or []
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


@require_POST
def read_many(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.EDITOR)
    if job := other_languages.accept(model, user=request.user):
        return redirect(job)
    messages.info(request, "Nothing was changed: this model's encoder is chosen already, or cannot be.")
    return redirect("inbox", pk)
