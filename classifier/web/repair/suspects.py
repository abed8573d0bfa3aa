"""The queue of suspect labels. `?after=N` carries on past example N, and `?at=N` goes to it."""

from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access, bayes
from classifier.errors import Refusal
from classifier.models import Evaluation, Role, Version
from classifier.services.classifiers import evaluations
from classifier.services.data.questions import answers
from classifier.services.review import kept_labels, suspects
from classifier.services.review.suspects import Suspect
from classifier.web.calculations.links import tracer
from classifier.web.evaluations import choosing
from classifier.web.pages import Request, page
from classifier.web.repair import cards, relabel

COMING = 8


def queue(request: Request, pk: int) -> HttpResponse:
    version = choosing.version(request, access.classifier(request.user, pk, Role.VIEWER))
    after, at = choosing.whole_number(request, "after"), choosing.whole_number(request, "at")
    return show(request, version, after=after, at=at)


def show(
    request: Request, version: Version, *, after: int | None, at: int | None = None, problem: str = ""
) -> HttpResponse:
    estimate = evaluations.held_out(version)
    everyone = suspects.list_suspects(estimate) if estimate else []
    places = {each.number: place for place, each in enumerate(everyone)}
    last = everyone[places[after]] if after is not None and after in places else None
    start = places[last.number] + 1 if last else places.get(at or 0, 0)
    ahead = [each for each in everyone[start:] if each.waiting][: COMING + 1]
    wanted = [*ahead, *([last] if last else [])]
    shown = cards.training_cards(version, {each.number: {"suspect": each} for each in wanted})
    states = Counter(each.state for each in everyone)
    return page(
        request,
        "repair/suspects.html",
        partial="queue",
        model=version.classifier,
        version=version,
        problem=problem,
        is_weak=estimate and not bayes.can_accuse(estimate.report),
        total=len(everyone),
        states=states,
        settled=len(everyone) - states["waiting"],
        last=shown.pop() if last else None,
        current=shown[0] if shown else None,
        coming=shown[1:],
        probability=_probability(estimate, ahead[0]) if estimate and shown else None,
        reasons=reasons(version, ahead[0], shown[0]) if shown else [],
        **cards.label_menu(version),
    )


def _probability(estimate: Evaluation, suspect: Suspect) -> float | None:
    """How likely the suggested label is, by the test that the list of mistakes shows.

    Tuned finds its suspects by a second test, whose figure is given only where the first has no answer.
    """
    tested = evaluations.outcomes(estimate).filter(number=suspect.number)
    if tested.is_empty():
        return suspect.probability
    return tested["probability"][0] if tested["predicted"][0] == suspect.suggested else None


def reasons(version: Version, suspect: Suspect, card: cards.Card) -> list[dict[str, Any]]:
    assert card.source
    trace = tracer(version)
    today = {suspect.label: suspect.label_today, suspect.suggested: suspect.suggested_today}
    return [
        {
            "name": each.name,
            "counts": [
                {
                    "label": today[label],
                    "count": count,
                    "url": trace(each.column, each.word, label),
                }
                for label, count in each.counts.items()
            ],
        }
        for each in suspects.reasons(version, suspect, card.source.then.cells)
    ]


@require_POST
def decide(request: Request, pk: int, number: int) -> HttpResponse:
    version = access.version(request.user, pk, number, Role.LABELLER)
    seen = relabel.seen_row(request, version)
    try:
        if "keep" in request.POST:
            kept_labels.keep(answers.learnt_by(version).question, seen, user=request.user)
        elif "undo" in request.POST:
            suspects.undo(version, seen, user=request.user)
        else:
            relabel.correct(request, version, seen)
    except Refusal as refusal:
        return show(request, version, after=None, at=seen.number, problem=str(refusal))
    place = {"at" if "undo" in request.POST else "after": seen.number}
    return redirect(reverse("suspects", args=[pk], query=choosing.address(version) | place))
