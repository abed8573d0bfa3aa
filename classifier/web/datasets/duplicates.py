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
from classifier.models import Dataset, Example, Role
from classifier.services.data import duplicates, large_changes
from classifier.web.datasets.notices import lead_on
from classifier.web.pages import Request, page


@dataclass(frozen=True)
class Group:
    examples: list[Example]
    unlisted: int

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(example.label for example in self.examples if example.label))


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
    groups = [
        Group([live[n] for n in sorted(group["numbers"]) if n in live], group["size"] - len(group["numbers"]))
        for group in listed
    ]
    return [group for group in groups if len(group.examples) > 1]


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    try:
        made = large_changes.make(dataset, large_changes.DeleteExtraCopies(), user=request.user)
        return lead_on(request, made, "duplicates", pk)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("duplicates", pk)
