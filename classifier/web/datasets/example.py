"""One example: on a page of its own or, for htmx, as a row of the table that opens into a form."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Dataset, Example, Role
from classifier.services.data import examples, history
from classifier.services.data.questions import answers
from classifier.services.review import own_answers
from classifier.web.datasets.addressed import question_in_view
from classifier.web.datasets.example_form import ExampleForm
from classifier.web.datasets.forms import SeenForm, valid
from classifier.web.datasets.notices import announce
from classifier.web.pages import Request, page, posted, refusals_on


def add(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    form = ExampleForm(dataset, None, with_cells=True, **posted(request))
    if form.is_valid():
        with refusals_on(form):
            if not any(cells := form.cells()):
                raise Refusal("Fill in at least one column.")
            [added] = examples.add(
                dataset, [(cells, form.answers())], user=request.user, written=[form.written()]
            )
            announce(request, dataset.changes.get(revision=added.added))
            return redirect("add_example", pk)
    return page(request, "datasets/add_example.html", dataset=dataset, form=form)


def show(request: Request, pk: int, number: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.LABELLER if request.method == "POST" else Role.VIEWER)
    editor = (access.role_in(request.user, dataset.team_id) or 0) >= Role.EDITOR
    if request.method != "POST":
        example = Example.objects.live(dataset).filter(number=number).first()
        form = ExampleForm(dataset, example, with_cells=editor)
        return respond(request, dataset, number, None if request.htmx and "row" in request.GET else form)
    seen = row_seen(request, dataset, number)
    cells_sent = any(name.startswith("cell") for name in request.POST)
    form = ExampleForm(dataset, seen, with_cells=editor and cells_sent, **posted(request))
    if form.is_valid():
        with refusals_on(form):
            save(request, form, seen)
            return finish(request, dataset, number, "Saved.")
    # The form keeps what was typed, and now names the present row, which the page shows beside it.
    return respond(request, dataset, number, form=form, seen=seen)


def save(request: Request, form: ExampleForm, seen: Example) -> None:
    written = form.written(seen) if form.with_cells else seen.written
    given = form.answers(seen)
    if len(form.questions) > 1:
        seen = own_answers.catch_up(seen, list(given))
    if written == seen.written:
        examples.relabel(seen, given, user=request.user)
    else:
        examples.edit(seen, form.cells(seen), given, user=request.user, written=written)


@require_POST
def confirm(request: Request, pk: int, number: int) -> HttpResponse:
    """Make the accepted answer to the question in the address the person's own."""
    dataset = access.dataset(request.user, pk, Role.LABELLER)
    question = question_in_view(request, dataset)
    seen = own_answers.catch_up(row_seen(request, dataset, number), [question])
    examples.relabel(seen, {question: answers.Reader(question).answer(seen)}, user=request.user)
    return finish(request, dataset, number, "Confirmed.")


@require_POST
def delete(request: Request, pk: int, number: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    examples.delete(row_seen(request, dataset, number), user=request.user)
    return finish(request, dataset, number, "Deleted.")


def row_seen(request: Request, dataset: Dataset, number: int) -> Example:
    key = valid(SeenForm(request.POST))["seen"]
    return get_object_or_404(Example, pk=key, dataset=dataset, number=number)


def finish(request: Request, dataset: Dataset, number: int, said: str) -> HttpResponse:
    if request.htmx:
        return respond(request, dataset, number, form=None)
    messages.success(request, said)
    return redirect("example", dataset.pk, number)


def respond(
    request: Request, dataset: Dataset, number: int, form: ExampleForm | None, seen: Example | None = None
) -> HttpResponse:
    past = history.of_example(dataset, number)
    if not past:
        raise Http404
    example = past[0].after
    if form and seen and example and seen != example and len(form.questions) > 1:
        form.show_answers_of(example)
    return page(
        request,
        "datasets/example.html",
        partial="editor" if form else "closed",
        dataset=dataset,
        number=number,
        example=example,
        past=past,
        form=form,
        overtaken=history.Difference(number, seen, example) if seen and seen != example else None,
    )
