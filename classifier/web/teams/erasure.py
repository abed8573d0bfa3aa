"""Forgetting a person. The phrase is always posted, so that no address or log comes to hold it."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Role, Team
from classifier.services.operations.erasure import erasing, finding
from classifier.services.operations.erasure.phrases import Phrase
from classifier.web.pages import Request, page, posted, refusals_on

MOST_RECORDS = 50


class PhraseForm(forms.Form):
    phrase = forms.CharField(
        label="Name, address or phrase",
        help_text="It is found as whole words, a whole address or a whole number, in any case and spacing.",
        widget=forms.TextInput({"autocomplete": "off", "dir": "auto"}),
    )

    def clean_phrase(self) -> Phrase:
        try:
            return Phrase(self.cleaned_data["phrase"])
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


def search(request: Request, slug: str) -> HttpResponse:
    team = access.team(request.user, slug, Role.OWNER)
    return _page(request, team, PhraseForm(**posted(request)))


@require_POST
def erase(request: Request, slug: str) -> HttpResponse:
    team = access.team(request.user, slug, Role.OWNER)
    form = PhraseForm(request.POST)
    if not form.is_valid():
        return _page(request, team, form)
    unticked = set(request.POST.get("listed", "").split()) - set(request.POST.getlist("erase"))
    with refusals_on(form):
        return redirect(erasing.start(team, form.cleaned_data["phrase"], user=request.user, kept=unticked))
    return _page(request, team, form)


def _page(request: Request, team: Team, form: PhraseForm) -> HttpResponse:
    phrase = form.cleaned_data["phrase"] if form.is_valid() else None
    erasures = team.erasures.select_related("user", "job")[:MOST_RECORDS]
    return page(
        request,
        "teams/erase.html",
        team=team,
        form=form,
        phrase=phrase,
        findings=phrase and finding.search(team, phrase),
        out_of_reach=erasing.OUT_OF_REACH,
        records=[(erasure, erasing.describe(erasure.counts)) for erasure in erasures],
    )
