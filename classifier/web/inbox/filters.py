"""The part of an inbox that an address asks for."""

from dataclasses import asdict
from datetime import date

from django import forms
from django.http import HttpRequest

from classifier.errors import Refusal
from classifier.models import Classifier, Submission
from classifier.services.inbox import trays
from classifier.services.inbox.trays import Selection
from classifier.web.hidden_words import HiddenWords

LONGEST_SEARCH = 200
YEARS = range(1970, 3000)


class _Filters(forms.Form):
    label = forms.CharField(required=False, strip=False)
    search = forms.CharField(required=False, max_length=LONGEST_SEARCH)
    source = forms.ChoiceField(required=False, choices=Submission.Source.choices)
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)
    unfamiliar = forms.BooleanField(required=False)
    answer = forms.IntegerField(required=False, min_value=1)
    no_label = forms.BooleanField(required=False)

    def clean(self) -> None:
        for name in ("since", "until"):
            day = self.cleaned_data.get(name)
            if isinstance(day, date) and day.year not in YEARS:
                self.add_error(name, f"The year must be from {YEARS[0]} to {YEARS[-1]}.")


def selection_in(
    request: HttpRequest, model: Classifier, default_tray: str = Submission.Tray.SORTED
) -> Selection:
    """Read the tray and its filters. A bad filter is refused, since ignoring it would select more."""
    filters = _Filters(HiddenWords(model.team_id).reveal(request.GET, "search"))
    if not filters.is_valid():
        name, errors = next(iter(filters.errors.items()))
        raise Refusal(f"The filter “{name}” cannot be used. {errors[0]}")
    tray = request.GET.get("tray", default_tray)
    given = {name: value for name, value in filters.cleaned_data.items() if value}
    return Selection(tray=tray if tray in trays.NAMES else trays.EVERYTHING, **given)


def as_query(selection: Selection, model: Classifier) -> dict[str, str]:
    """The query of the address that asks for this selection."""
    query = asdict(selection) | {"search": HiddenWords(model.team_id).hide(selection.search)}
    return {name: str(value) for name, value in query.items() if value}


def query_in(request: HttpRequest) -> dict[str, str]:
    """The part of this request's query that selects messages, to pass on to the next page."""
    return {name: request.GET[name] for name in asdict(Selection()) if request.GET.get(name)}


def whole_numbers(texts: list[str]) -> list[int]:
    """The texts that are ids which a database could hold."""
    return [int(text) for text in texts if text.isascii() and text.isdecimal() and len(text) < 19]


def posted_id(request: HttpRequest, name: str) -> int | None:
    """Give the id that a form posted under this name, if it did."""
    return next(iter(whole_numbers(request.POST.getlist(name))), None)
