"""Accepting predictions from the table of examples."""

import re
from dataclasses import replace

from django.http import HttpResponse, QueryDict

from classifier.errors import Conflict, Refusal
from classifier.models import Dataset, Prediction
from classifier.services.data import large_changes, searching
from classifier.services.data.bulk_changes import Matching
from classifier.services.data.questions import questions
from classifier.services.data.questions.predicted import GONE
from classifier.services.data.searching import Search
from classifier.services.predictions import accepting, totals
from classifier.web.datasets.forms import valid
from classifier.web.datasets.notices import lead_on
from classifier.web.datasets.pile import Pile
from classifier.web.datasets.table_forms import BulkForm
from classifier.web.pages import Request, page
from classifier.web.repeats import tickets

NOTHING = "None of those examples is unlabelled and has a predicted answer. Nothing was changed."
_KEYS = re.compile(r",(?:[0-9]{1,18},)*")


def accept(
    request: Request, dataset: Dataset, pile: Pile | None, search: Search, form: BulkForm, back: str
) -> HttpResponse:
    """Accept what the page showed for the ticked rows or, having asked first, for all that match."""
    data = valid(form)
    asked_for: large_changes.Request
    if data["everything"]:
        if pile is None:
            raise Conflict(GONE)
        question = pile.question
        search = accepting.acceptable(search, pile.everything)
        if data["revision"] is None or data["size"] is None:
            return _ask_first(request, dataset, pile, search, back)
        search = replace(search, but_for=tuple(data["left"][: accepting.MOST_LEFT_FOR_CHECKS]))
        asked_for = accepting.AcceptMatching(question.pk, Matching(search, data["revision"], data["size"]))
    else:
        question = questions.with_key(dataset, data["predicted_question"])
        rows = data["rows"][: searching.PAGE]
        shown = {row: keys for row in rows if (keys := _shown_for(request.POST, row, question.pk))}
        if not shown:
            raise Refusal(NOTHING)
        asked_for = accepting.AcceptTicked(question.pk, shown)
    tickets.spend(request)
    return lead_on(request, large_changes.make(dataset, asked_for, user=request.user), back)


def _shown_for(posted: QueryDict, row: int, question: int) -> str | None:
    """A row sends what it shows for each question, such as "7=,12,15, 8=,20,"."""
    parts = (each.partition("=") for each in posted.get(f"shown-{row}", "").split())
    return next((keys for key, _, keys in parts if key == str(question) and _KEYS.fullmatch(keys)), None)


def _ask_first(request: Request, dataset: Dataset, pile: Pile, search: Search, back: str) -> HttpResponse:
    assert search.predicted
    search.predicted.require_kept()
    left = accepting.left_for_checks(pile.question, search.matches(dataset))
    numbers = replace(search, but_for=left).matches(dataset).values("number")
    counted = totals.count(Prediction.objects.filter(set=search.predicted.set, number__in=numbers), pile.book)
    if not counted.answered and left:
        raise Refusal("Those are kept for the queue's random checks. To accept them anyway, tick them.")
    if not counted.answered:
        raise Refusal(NOTHING)
    return page(
        request, "datasets/accept.html", dataset=dataset, pile=pile, totals=counted, left=left, back=back
    )
