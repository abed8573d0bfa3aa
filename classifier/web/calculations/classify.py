"""A model's Try it page. A text too long for an address comes by POST, which changes nothing."""

from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import replace_url

from classifier import access
from classifier.errors import Refusal
from classifier.models import Classifier, Role, Version
from classifier.services.serving import live_models, saved_inputs
from classifier.services.serving.live_models import Live
from classifier.web.calculations import links, subject, suggestions
from classifier.web.calculations.question import Question, QuestionForm
from classifier.web.calculations.worksheet import Sheet
from classifier.web.pages import Request, page, site_address

TEMPLATE = "calculations/classify.html"


def model(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    data = request.POST if request.method == "POST" else request.GET
    try:
        chosen = chosen_version(model, data)
        version = chosen.version
        form = QuestionForm(subject.of_model(chosen), with_saved_cells(version, data))
    except Refusal as refusal:
        if request.htmx:
            raise
        return page(request, TEMPLATE, model=model, problem=str(refusal))
    if version.pk == model.live_id:
        model.live = version  # or the page's heading would read it again
    context: dict[str, Any] = {"model": model, "version": version, "form": form}
    if form.is_valid():
        context |= answered(version, form)
    if address := context.get("address"):
        context["link"] = site_address(request) + address
    partial = "workbench" if request.htmx.target == "workbench" else "calculation"
    response = page(request, TEMPLATE, partial=partial, **context)
    return replace_url(response, address) if address else response


@require_POST
def save(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    chosen = chosen_version(model, request.POST)
    version = chosen.version
    form = QuestionForm(subject.of_model(chosen), request.POST)
    if not form.is_valid():
        raise Refusal(" ".join(form.mistakes()))
    question = form.question()
    return redirect(address_of(version, [("saved", saved_inputs.keep(model, question.cells))], question))


def chosen_version(model: Classifier, data: QueryDict) -> Live:
    """The model with the version that the address names, or else with the live one."""
    number = data.get("version", "")
    if not number:
        return live_models.live_model(model)
    if not number.isdecimal() or len(number) > 9:
        raise Http404
    chosen = live_models.numbered(model, int(number))
    if chosen is None:
        raise Http404
    return chosen


def with_saved_cells(version: Version, data: QueryDict) -> QueryDict:
    if "saved" not in data:
        return data
    saved = version.classifier.saved_inputs.filter(digest=data["saved"]).first()
    if saved is None:
        raise Refusal(
            "The long text that this link named is no longer stored. Open it again from its own page."
        )
    data, columns = data.copy(), version.model.columns
    for name, cell in links.cells_query(columns, links.as_asked(columns, saved.cells)):
        data[name] = cell
    return data


def answered(version: Version, form: QuestionForm) -> dict[str, Any]:
    """`unsaved` is set where the address cannot be relied on to bring the input back."""
    question = form.question()
    if not any(question.cells):
        return {"suggestions": suggestions.to_try(version), "address": address_of(version, [], question)}
    sheet = Sheet(form.subject, question, form.takes_lines)
    query, unsaved = links.cells_query(version.model.columns, question.cells), False
    if not links.fits(query):
        digest = saved_inputs.digest_of(question.cells)
        saved = version.classifier.saved_inputs.filter(digest=digest).defer("cells").first()
        query, unsaved = [("saved", digest)] if saved else [], not saved or saved.expires is not None
    return {"sheet": sheet, "address": address_of(version, query, sheet.question), "unsaved": unsaved}


def address_of(version: Version, cells: links.Query, question: Question) -> str:
    query = [*cells, *question.options(), ("version", version.number)]
    return f"{version.classifier.get_absolute_url()}?{urlencode(query)}"
