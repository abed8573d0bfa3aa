"""The queue of suspect labels. `?after=N` carries on past example N, and `?at=N` goes to it.

With several labels an example can be in the queue for each, so `of` names the label too.
"""

from collections import Counter
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access, bayes
from classifier.bayes.several.evaluation import F1_TO_ACCUSE
from classifier.errors import Refusal
from classifier.models import Evaluation, Role, Version
from classifier.services.classifiers import evaluations
from classifier.services.data import label_book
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
    return show(request, version, after=after, at=at, about=request.GET.get("of", ""))


def show(
    request: Request,
    version: Version,
    *,
    after: int | None = None,
    at: int | None = None,
    about: str = "",
    problem: str = "",
) -> HttpResponse:
    estimate = evaluations.held_out(version)
    everyone = suspects.list_suspects(estimate) if estimate else []
    places = {each.number: place for place, each in enumerate(everyone) if each.about == about}
    last = everyone[places[after]] if after is not None and after in places else None
    start = places[last.number] + 1 if last else places.get(at or 0, 0)
    ahead = [each for each in everyone[start:] if each.waiting][: COMING + 1]
    wanted = [*ahead, *([last] if last else [])]
    shown = _cards(version, wanted)
    states = Counter(each.state for each in everyone)
    return page(
        request,
        "repair/suspects.html",
        partial="queue",
        model=version.classifier,
        version=version,
        problem=problem,
        is_weak=estimate and _is_weak(estimate),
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


def _cards(version: Version, wanted: list[Suspect]) -> list[cards.Card]:
    found = {
        card.number: card for card in cards.training_cards(version, {each.number: {} for each in wanted})
    }
    shown = []
    for suspect in wanted:
        card = replace(found[suspect.number], facts={"suspect": suspect})
        if suspect.about and card.calculation:
            card.calculation += f"&{urlencode({'label': suspect.about})}"
        shown.append(card)
    return shown


def _is_weak(estimate: Evaluation) -> bool:
    """Of several labels, each accuses only once it is found well enough."""
    if estimate.version.model.several:
        return all(row["f1"] < F1_TO_ACCUSE for row in estimate.report["labels"])
    return not bayes.can_accuse(estimate.report)


def _probability(estimate: Evaluation, suspect: Suspect) -> float | None:
    """How likely the suggested label is, by the test that the list of mistakes shows.

    Tuned finds its suspects by a second test, whose figure is given only where the first has no answer.
    """
    if suspect.about:
        return suspect.probability
    tested = evaluations.outcomes(estimate).filter(number=suspect.number)
    if tested.is_empty():
        return suspect.probability
    return tested["probability"][0] if tested["predicted"][0] == suspect.suggested else None


def reasons(version: Version, suspect: Suspect, card: cards.Card) -> list[dict[str, Any]]:
    assert card.source
    if suspect.about:
        version = version.of_label(suspect.about)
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
    about = request.POST.get("of", "") if version.model.several else ""
    try:
        if "keep" in request.POST:
            question = answers.learnt_by(version).question
            kept_labels.keep(question, seen, _name_today(version, about), user=request.user)
        elif "undo" in request.POST:
            suspects.undo(version, seen, _name_today(version, about), user=request.user)
        else:
            relabel.correct(request, version, seen)
    except Refusal as refusal:
        return show(request, version, at=seen.number, about=about, problem=str(refusal))
    place = {"at" if "undo" in request.POST else "after": seen.number, **({"of": about} if about else {})}
    return redirect(reverse("suspects", args=[pk], query={**choosing.address(version), **place}))


def _name_today(version: Version, about: str) -> str:
    """What the label in doubt is called now. A version with one label for each example has none."""
    if not version.model.several:
        return ""
    return label_book.read(version.classifier).names_for(version.of_label(about))[about]
