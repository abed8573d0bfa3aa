"""The released helpers of the playground, from when its table was always a grid of examples."""

from typing import Any

from django.http import HttpResponse, QueryDict

from classifier.released.calculation.sheet import Sheet
from classifier.web.calculations import links
from classifier.web.pages import Request
from classifier.web.playground import views
from classifier.web.playground.asking import Table
from classifier.web.playground.grid import Grid


def edited(grid: Grid, data: QueryDict) -> Table:
    """The table after the button that was pressed."""
    return views.apply_edit(grid, data)


def shown(request: Request, grid: Grid, data: QueryDict, **context: Any) -> HttpResponse:
    """The playground's page."""
    return views.show_table(request, grid, data, **context)


def worked(grid: Grid, data: QueryDict, event_model: str, table: links.Query) -> dict[str, Any]:
    """The question's form, and its sheet and address if it has them."""
    context = views.work_out(grid, data, event_model, table)
    context["unlabelled"] = sum(label is None for _, label in grid.examples())
    form = context["form"]
    if "sheet" in context:
        context["sheet"] = Sheet(form.subject, form.question(), form.takes_lines)
    if form.is_valid():
        context["address"] = views.address_of([*table, *context["question_query"]])
    return context
