from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Dataset, Example, Role
from classifier.services.data import labels, large_changes, searching
from classifier.services.data.searching import Search
from classifier.web.datasets.forms import BulkForm, SearchForm, valid
from classifier.web.datasets.notices import lead_on
from classifier.web.hidden_words import HiddenWords
from classifier.web.pages import Request, page
from classifier.web.repeats import tickets

REFUSED = "refused_change"  # in the session: what the table's form held, until the table is shown again


def browse(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.VIEWER)
    form = _search_form(request, dataset)
    search, place = form.search(), form.cleaned_data
    return page(
        request,
        "datasets/table.html",
        dataset=dataset,
        form=form,
        search=search,
        filtered=search != Search(column=search.column),
        refused=_take_refused(request, dataset),
        size=known_size(dataset, search),
        found=searching.page(dataset, search, after=place["after"] or 0, before=place["before"]),
    )


def _search_form(request: Request, dataset: Dataset) -> SearchForm:
    return SearchForm(dataset, HiddenWords(dataset.team_id).reveal(request.GET, "q"))


def known_size(dataset: Dataset, search: Search) -> int | None:
    """How many match, where the tallies say."""
    if search.scans:
        return None
    if search.label is not None:
        return dataset.labels.current().get(name=search.label).size
    return dataset.unlabelled if search.unlabelled else dataset.size


@require_POST
def change_many(request: Request, pk: int) -> HttpResponse:
    """The query string is the table's, and says what "everything" is."""
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    search, form = _search_form(request, dataset).search(), BulkForm(request.POST)
    back = reverse("duplicates" if "duplicates" in request.POST else "examples", args=[pk], query=request.GET)
    try:
        data = valid(form)
        label = labels.resolve_typed(dataset, data["new_label"]) if data["action"] == "relabel" else None
        if (chosen := form.chosen(search)) is None:
            asked = {"action": data["action"], "label": label, "size": search.matches(dataset).count()}
            return page(request, "datasets/change_many.html", dataset=dataset, back=back, **asked)
        asked_for = (
            large_changes.Delete(chosen)
            if data["action"] == "delete"
            else large_changes.Relabel(chosen, label)
        )
        tickets.spend(request)
        return lead_on(request, large_changes.make(dataset, asked_for, user=request.user), back)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        if "duplicates" not in request.POST:
            _keep_refused(request, dataset, form)
    return redirect(back)


def _keep_refused(request: Request, dataset: Dataset, form: BulkForm) -> None:
    """Ticks are kept by the examples' numbers, which outlast the edit that may have caused the refusal."""
    rows = form.cleaned_data.get("rows", [])[: searching.PAGE]
    ticked = Example.objects.filter(dataset=dataset, pk__in=rows).values_list("number", flat=True)
    request.session[REFUSED] = {
        "dataset": dataset.pk,
        "ticked": list(ticked),
        "label": form.cleaned_data.get("new_label", ""),
    }


def _take_refused(request: Request, dataset: Dataset) -> dict[str, Any]:
    refused = request.session.pop(REFUSED, {})
    return refused if refused.get("dataset") == dataset.pk else {}
