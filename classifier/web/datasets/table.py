from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Dataset, Example, Role
from classifier.services.data import bulk_changes, labels, large_changes, searching
from classifier.services.data.questions import questions
from classifier.services.data.searching import Search
from classifier.web.datasets.addressed import named_question
from classifier.web.datasets.forms import valid
from classifier.web.datasets.notices import lead_on
from classifier.web.datasets.table_forms import RELABELLING, BulkForm, SearchForm
from classifier.web.hidden_words import HiddenWords
from classifier.web.pages import Request, page
from classifier.web.repeats import tickets

REFUSED = "refused_change"  # in the session: what the table's form held, until the table is shown again


def browse(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.VIEWER)
    form = _search_form(request, dataset)
    search, place = form.search(), form.cleaned_data
    refused = _take_refused(request, dataset)
    return page(
        request,
        "datasets/table.html",
        dataset=dataset,
        form=form,
        search=search,
        filtered=search != Search(column=search.column),
        refused=refused,
        relabelling=refused.get("question") or search.question or form.question.pk,
        size=known_size(dataset, search),
        found=searching.page(dataset, search, after=place["after"] or 0, before=place["before"]),
    )


def _search_form(request: Request, dataset: Dataset) -> SearchForm:
    data = HiddenWords(dataset.team_id).reveal(request.GET, "q")
    return SearchForm(dataset, data, named_question(request, dataset))


def known_size(dataset: Dataset, search: Search) -> int | None:
    """How many match, where the tallies say."""
    if search.scans or search.none_applies:
        return None
    if search.question is None:
        return dataset.size
    question = dataset.questions.get(pk=search.question)
    return question.unanswered if search.unlabelled else question.labels.current().get(name=search.label).size


@require_POST
def change_many(request: Request, pk: int) -> HttpResponse:
    """The query string is the table's, and says what "everything" is."""
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    search, form = _search_form(request, dataset).search(), BulkForm(request.POST)
    back = reverse("duplicates" if "duplicates" in request.POST else "examples", args=[pk], query=request.GET)
    try:
        data = valid(form)
        question = questions.with_key(dataset, data["question"])
        label = labels.resolve_typed(question, data["new_label"]) if form.needs_label() else None
        how, _ = RELABELLING.get(data["action"], ("set", False))
        bulk_changes.require_possible(question, label, how)
        if (chosen := form.chosen(search)) is None:
            size = search.matches(dataset).count()
            asked = {"action": data["action"], "label": label, "answer": [label], "size": size}
            return page(
                request, "datasets/change_many.html", dataset=dataset, question=question, back=back, **asked
            )
        asked_for = (
            large_changes.Delete(chosen)
            if data["action"] == "delete"
            else large_changes.Relabel(chosen, label, question.pk, how)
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
        "question": form.cleaned_data.get("question"),
    }


def _take_refused(request: Request, dataset: Dataset) -> dict[str, Any]:
    refused = request.session.pop(REFUSED, {})
    return refused if refused.get("dataset") == dataset.pk else {}
