"""Writing and ordering an inbox's rules, with a preview on past messages."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.models import Classifier, Role, Rule
from classifier.models.questions import LABEL_LENGTH
from classifier.services.data import label_book
from classifier.services.inbox import rules
from classifier.web.inbox import filters, phrase_lists
from classifier.web.inbox.listing import rows_of
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.repeats import tickets


class RuleForm(forms.Form):
    contains = forms.CharField(
        label="If a message contains any of these",
        widget=forms.Textarea({"rows": 3, "dir": "auto", "placeholder": "solicitor\nlegal action"}),
        help_text="Part words or phrases with commas or lines, and put quotes round one that holds a comma. "
        "Only whole words count, in any case.",
    )
    label = forms.CharField(
        label="Sort it under",
        max_length=LABEL_LENGTH,
        widget=forms.TextInput({"list": "labels", "autocomplete": "off", "dir": "auto"}),
        help_text="One of the model's labels, or a new one.",
    )

    def clean_contains(self) -> list[str]:
        return phrase_lists.read(self.cleaned_data["contains"])


def listing(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.EDITOR)
    return _rules_page(request, model, None)


def edit(request: Request, pk: int, rule_pk: int) -> HttpResponse:
    rule = _editable(request, pk, rule_pk)
    return _rules_page(request, rule.classifier, rule)


@require_POST
def move(request: Request, pk: int, rule_pk: int) -> HttpResponse:
    rule = _editable(request, pk, rule_pk)
    if places := filters.whole_numbers(request.POST.getlist("to")):
        rules.move(rule, places[0])
    return redirect("rules", pk)


@require_POST
def delete(request: Request, pk: int, rule_pk: int) -> HttpResponse:
    rules.delete(_editable(request, pk, rule_pk))
    messages.success(request, "The rule is deleted. The messages that it sorted stay where they are.")
    return redirect("rules", pk)


def _editable(request: Request, pk: int, rule_pk: int) -> Rule:
    return get_object_or_404(access.classifier(request.user, pk, Role.EDITOR).rules, pk=rule_pk)


def _rules_page(request: Request, model: Classifier, rule: Rule | None) -> HttpResponse:
    book = label_book.read(model)
    initial = (
        {"contains": phrase_lists.write(rule.phrases), "label": book.name(rule.label_id)} if rule else {}
    )
    form = RuleForm(initial=initial, **posted(request))
    preview = None
    if form.is_valid():
        phrases = form.cleaned_data["contains"]
        label = form.cleaned_data["label"]
        with refusals_on(form):
            if "preview" not in request.POST:
                return _save(request, model, rule, phrases, label)
            preview = rules.preview(model, phrases, label, rule)
    return page(
        request,
        "inbox/rules.html",
        model=model,
        form=form,
        edited=rule,
        rules=[(each, book.current(each.label_id)) for each in model.rules.all()],
        labels=book.offered(),
        preview=preview,
        rows=rows_of(preview.newest, book, request.user) if preview else [],
    )


def _save(
    request: Request, model: Classifier, rule: Rule | None, phrases: list[str], label: str
) -> HttpResponse:
    tickets.spend(request)
    if rule:
        rules.edit(rule, phrases, label)
    else:
        rules.add(model, phrases, label, user=request.user)
    messages.success(request, "The rule is saved. It applies to the messages that arrive from now on.")
    return redirect("rules", model.pk)
