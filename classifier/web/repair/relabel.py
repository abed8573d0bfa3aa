from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Example, Role, Version
from classifier.services.data import examples
from classifier.services.review import provenance
from classifier.web.pages import Request, page
from classifier.web.repair import cards


@require_POST
def relabel(request: Request, pk: int, number: int) -> HttpResponse:
    version = access.version(request.user, pk, number, Role.LABELLER)
    seen, problem = seen_row(request, version), None
    try:
        examples.relabel(seen, chosen_label(request, seen), user=request.user)
    except Refusal as refusal:
        problem = str(refusal)
    source = provenance.trace_examples(version, [seen.number]).get(seen.number)
    if request.htmx and source:
        return page(
            request,
            "repair/standing.html",
            model=version.classifier,
            version=version,
            source=source,
            problem=problem,
            answered=True,
            **cards.label_menu(version),
        )
    if problem:
        messages.error(request, problem)
    else:
        messages.success(request, f"Example {seen.number} is relabelled. Retrain for the model to learn it.")
    back = request.POST.get("back", "")
    return redirect(back if is_ours(back) else reverse("evaluation", args=[pk]))


def is_ours(address: str) -> bool:
    return address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)


def seen_row(request: Request, version: Version) -> Example:
    """The row that the form showed, which someone may since have replaced."""
    pk, dataset = request.POST.get("seen", ""), version.classifier.dataset
    if dataset is None or not pk.isdecimal():
        raise Http404
    seen = get_object_or_404(Example, dataset=dataset, pk=pk[:18])
    seen.dataset = dataset  # so that the page sees the revision that a change makes
    return seen


def chosen_label(request: Request, seen: Example) -> str:
    label = request.POST.get("label", "")
    if not label:
        raise Refusal("Choose a label first.")
    known = seen.dataset.labels.current().filter(name=label).first()
    # Changing back must work even for a label's only example.
    held = Example.objects.filter(dataset=seen.dataset, number=seen.number, label=label)
    if known is None or not (known.is_offered or held.exists()):
        raise Refusal(f"“{seen.dataset}” has no label “{label}”. Choose one from the list.")
    return label
