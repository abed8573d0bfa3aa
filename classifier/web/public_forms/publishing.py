"""The editor's side of a public form."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import URLValidator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from classifier import access
from classifier.models import Classifier, PublicForm, Role
from classifier.services.intake import public_forms
from classifier.web.pages import Request, page, posted, site_address
from classifier.web.public_forms.inputs import HONEYPOT, inputs

MOST_LINES = 200


class LinesField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3, "dir": "auto"}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        lines = list(dict.fromkeys(filter(None, map(str.strip, super().clean(value).splitlines()))))
        if len(lines) > MOST_LINES or any(len(line) > 200 for line in lines):
            raise forms.ValidationError(f"At most {MOST_LINES} lines, of up to 200 characters each.")
        return lines


class SettingsForm(forms.Form):
    title = forms.CharField(max_length=200, initial="Contact us")
    introduction = forms.CharField(required=False, max_length=5000, widget=forms.Textarea({"rows": 2}))
    extra_fields = LinesField(
        help_text="One a line, such as “Reply address”. They are kept, but not learnt from."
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
        super().__init__(initial=vars(published) if published else None, **kwargs)
        self.columns = public_forms.columns(model)
        self.categories = {f"options_{n}": each for n, each in enumerate(self.columns) if each.is_category}
        for name, column in self.categories.items():
            self.fields[name] = LinesField(
                label=f"Choices for “{column.name}”",
                help_text="One a line. Visitors will see these. With none, they type a value.",
                initial=published.options.get(column.name)
                if published
                else public_forms.known_values(model, column),
            )

    def clean_extra_fields(self) -> list[str]:
        names = self.cleaned_data["extra_fields"]
        for name in {HONEYPOT, *(column.name for column in self.columns)}.intersection(names):
            raise forms.ValidationError(f"The form already has a field “{name}”.")
        return names

    def fields_to_store(self) -> dict[str, Any]:
        data = dict(self.cleaned_data)
        options = {column.name: data.pop(name) for name, column in self.categories.items()}
        return {**data, "options": options}


def settings(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.EDITOR)
    published = PublicForm.objects.filter(classifier=model).first()
    form = SettingsForm(model, published, **posted(request))
    if form.is_valid():
        public_forms.publish(model, **form.fields_to_store())
        messages.success(request, "Saved." if published else "The form is published.")
        return redirect("form_settings", pk)
    context: dict[str, Any] = {}
    if published:
        context = {"address": site_address(request) + published.get_absolute_url()}
        snippet = {**context, "inputs": inputs(published, {}), "honeypot": HONEYPOT}
        # A plain string, so that the page escapes it again and shows it as text.
        context["snippet"] = render_to_string("public_forms/snippet.html", snippet).strip()
    return page(request, "public_forms/settings.html", model=model, form=form, published=published, **context)


def editable(request: Request, pk: int) -> PublicForm:
    return get_object_or_404(PublicForm, classifier=access.classifier(request.user, pk, Role.EDITOR))


@require_POST
def open_or_close(request: Request, pk: int) -> HttpResponse:
    public_forms.set_open(editable(request, pk), "open" in request.POST)
    return redirect("form_settings", pk)


@require_POST
def new_address(request: Request, pk: int) -> HttpResponse:
    public_forms.change_address(editable(request, pk))
    messages.success(request, "The form has a new address. The old one no longer works: update your snippet.")
    return redirect("form_settings", pk)
