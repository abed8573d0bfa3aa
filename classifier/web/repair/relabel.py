from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Example, Role, Version
from classifier.services.data.questions import answers
from classifier.services.review import corrections, provenance
from classifier.web.pages import Request, page
from classifier.web.repair import cards


@require_POST
def relabel(request: Request, pk: int, number: int) -> HttpResponse:
    version = access.version(request.user, pk, number, Role.LABELLER)
    seen, problem = seen_row(request, version), None
    try:
        correct(request, version, seen)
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
            in_doubt=request.POST.getlist("in_doubt"),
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


def correct(request: Request, version: Version, seen: Example) -> None:
    """Make the posted change: the example's `label` or, of several, one to `add` or `remove`."""
    question = answers.learnt_by(version).question
    if question.several:
        label = request.POST.get("add") or request.POST.get("remove", "")
        corrections.set_applies(question, seen, label, applies="add" in request.POST, user=request.user)
    else:
        corrections.set_label(question, seen, request.POST.get("label", ""), user=request.user)
