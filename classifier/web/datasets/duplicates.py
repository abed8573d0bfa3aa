from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Dataset, Example, Question, Role
from classifier.services.data import duplicates, large_changes
from classifier.services.data.questions.answers import Reader
from classifier.web.datasets.notices import lead_on
from classifier.web.pages import Request, page


@dataclass(frozen=True)
class Dispute:
    """A question that copies answer differently, and the labels that only some of them have."""

    question: Question
    labels: list[str]


@dataclass(frozen=True)
class Group:
    examples: list[Example]
    unlisted: int
    disputes: list[Dispute]


def find(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.VIEWER)
    if request.method == "POST":
        return redirect(duplicates.start(dataset, user=request.user))
    report = duplicates.latest(dataset)
    listed = Paginator(report["listed"] if report else [], 20).get_page(request.GET.get("page"))
    groups = as_they_stand(dataset, listed)
    return page(
        request, "datasets/duplicates.html", dataset=dataset, report=report, page=listed, groups=groups
    )


def as_they_stand(dataset: Dataset, listed: Sequence[dict[str, Any]]) -> list[Group]:
    """A job's report may be older than the examples."""
    numbers = [number for group in listed for number in group["numbers"]]
    live = {example.number: example for example in Example.objects.live(dataset).filter(number__in=numbers)}
    readers = [Reader(question) for question in dataset.shown_questions]
    groups = []
    for group in listed:
        copies = [live[number] for number in sorted(group["numbers"]) if number in live]
        if len(copies) > 1:
            disputes = [dispute for reader in readers if (dispute := _dispute(copies, reader))]
            groups.append(Group(copies, group["size"] - len(group["numbers"]), disputes))
    return groups


def _dispute(copies: Sequence[Example], reader: Reader) -> Dispute | None:
    given = [answer for answer in map(reader.answer, copies) if answer is not None]
    names = dict.fromkeys(name for answer in given for name in answer)
    disputed = [name for name in names if not all(name in answer for answer in given)]
    return Dispute(reader.question, disputed) if disputed else None


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    try:
        made = large_changes.make(dataset, large_changes.DeleteExtraCopies(), user=request.user)
        return lead_on(request, made, "duplicates", pk)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("duplicates", pk)
