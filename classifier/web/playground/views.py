"""The playground trains on its small table afresh for each request. Only `save` stores anything."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import push_url, replace_url

from classifier import access, bayes
from classifier.columns import TRAITS
from classifier.errors import Refusal
from classifier.models import Role, Team
from classifier.services.files import playground_tables
from classifier.web.calculations import links, subject
from classifier.web.calculations.question import QuestionForm
from classifier.web.calculations.sheet import Sheet
from classifier.web.pages import Request, page, site_address
from classifier.web.playground.grid import LIMIT, Grid
from classifier.web.playground.worked_examples import BY_NAME, EXAMPLES

LONGEST_INPUT = 5_000
CELL_FIELD = re.compile(r"text|c\d+")
QUESTION_FIELD = re.compile(r"text|c\d+|alpha|priors|prior:.*|show|whole")
PARTIALS = ("workbench", "question", "calculation")

View = Callable[[Request], HttpResponse]


def unless_turned_off(view: View) -> View:
    @wraps(view)
    def guarded(request: Request) -> HttpResponse:
        if not settings.PLAYGROUND:
            raise Http404
        return view(request)

    return guarded


@login_not_required
@unless_turned_off
def playground(request: Request) -> HttpResponse:
    if request.method != "POST":
        return shown(request, *from_address(request.GET))
    grid, data = Grid.from_form(request.POST), request.POST.copy()
    try:
        grid = edited(grid, data)
    except Refusal as refusal:
        return shown(request, grid, data, table_problem=str(refusal), pasted=data.get("pasted"))
    return shown(request, grid, data)


@require_POST
@unless_turned_off
def save(request: Request) -> HttpResponse:
    team = access.team(request.user, request.POST.get("team", ""), Role.EDITOR)
    grid, name = Grid.from_token(request.POST.get("table", "")), request.POST.get("dataset", "")
    try:
        return redirect(
            playground_tables.start_import(team, name, grid.columns, grid.examples(), user=request.user)
        )
    except Refusal as refusal:
        return shown(request, grid, QueryDict(), save_problem=str(refusal), dataset_name=name)


@login_not_required
def learn(request: Request) -> HttpResponse:
    return page(request, "playground/learn.html")


def from_address(query: QueryDict) -> tuple[Grid, QueryDict]:
    """A worked example that is named with no question comes with its own."""
    if "table" in query:
        return Grid.from_token(query.get("table", "")), query
    example = BY_NAME.get(query.get("example", EXAMPLES[0].name))
    if example is None:
        raise Http404
    query = query.copy()
    if not any(map(CELL_FIELD.fullmatch, query)):
        for name, value in example.query.items():
            query.setdefault(name, value)
    return example.grid, query


def edited(grid: Grid, data: QueryDict) -> Grid:
    """The table after the button that was pressed, with the question in `data` moved to match it."""
    edit = data.get("edit", "")
    if edit == "paste":
        grid = Grid.from_paste(data.get("pasted", ""), {"yes": True, "no": False}.get(data.get("header", "")))
        asked = list(grid.rows[0])
    elif edit.startswith("drop-column"):
        names = links.field_names(grid.columns)
        row = tuple(data.get(names.get(index, ""), "") for index in range(len(grid.columns) + 1))
        asked, grid = list(Grid(grid.columns, (row,)).edited(edit).rows[0]), grid.edited(edit)
    else:
        return grid.edited(edit)
    for name in [name for name in data if CELL_FIELD.fullmatch(name) or name == "strike"]:
        del data[name]
    data.update(dict(links.cells_query(grid.columns, asked)))
    return grid


def shown(request: Request, grid: Grid, data: QueryDict, **context: Any) -> HttpResponse:
    event_model = data.get("model", "") if data.get("model") in bayes.EVENT_MODELS else bayes.EVENT_MODELS[0]
    example = next((example for example in EXAMPLES if example.grid == grid), None)
    query = [("example", example.name) if example else ("table", grid.token())]
    query += [("model", event_model)] * (event_model != bayes.EVENT_MODELS[0])
    try:
        context |= worked(grid, data, event_model, query)
    except Refusal as refusal:
        carried = [(name, data[name]) for name in data if QUESTION_FIELD.fullmatch(name)]
        context |= {"problem": str(refusal), "carried": carried}
    address = context.get("address")
    response = page(
        request,
        "playground/playground.html",
        partial=request.htmx.target if request.htmx.target in PARTIALS else "workbench",
        grid=grid,
        rows=table_rows(grid),
        kinds=[kind for kind, traits in TRAITS.items() if traits.date_order is None],
        limit=LIMIT,
        example=example,
        examples=EXAMPLES,
        event_model=event_model,
        has_text=any(column.is_text for column in grid.columns),
        action=reverse("playground"),
        link=site_address(request) + (address or ""),
        editable_teams=editable_teams(request),
        edit=data.get("edit", ""),
        **context,
    )
    if not address:
        return response
    return (push_url if data.get("edit") == "paste" else replace_url)(response, address)


def worked(grid: Grid, data: QueryDict, event_model: str, table: links.Query) -> dict[str, Any]:
    examples = grid.examples()
    rows, labels = [cells for cells, _ in examples], [label for _, label in examples]
    trained = bayes.train(
        bayes.Table.from_rows(grid.columns, rows, labels),
        bayes.Settings("textbook", event_model=event_model),
        assess=False,
    )
    form = QuestionForm(subject.of_counts(trained.model, trained.words, trained.lookup, grid.colours()), data)
    context: dict[str, Any] = {"form": form, "unlabelled": labels.count(None)}
    if sum(len(data.get(name, "")) for name in form.names.values()) > LONGEST_INPUT:
        form.add_error(None, f"The playground classifies up to {LONGEST_INPUT:,} characters at a time.")
    if not form.is_valid():
        return context

    def address(query: links.Query) -> str:
        return f"{reverse('playground')}?{urlencode([*table, *query])}"

    question = form.question()
    if any(question.cells):
        context["sheet"] = sheet = Sheet(form.subject, question, form.takes_lines)
        question = sheet.question
    else:
        queries = filter(None, (links.cells_query(grid.columns, cells) for cells in rows[:3]))
        context["suggestions"] = [(" · ".join(dict(query).values()), address(query)) for query in queries]
    return context | {
        "address": address([*links.cells_query(grid.columns, question.cells), *question.options()])
    }


def table_rows(grid: Grid) -> list[dict[str, Any]]:
    colours = grid.colours()
    return [
        {
            "cells": list(zip(grid.columns, row, strict=False)),
            "label": row[-1],
            "colour": colours.get(row[-1]),
        }
        for row in grid.rows
    ]


def editable_teams(request: Request) -> Callable[[], list[Team]]:
    """Asked only by the whole page, so that a keystroke costs no query."""

    def teams() -> list[Team]:
        mine = access.teams(request.user)
        if request.user.is_authenticated and not request.user.is_superuser:
            mine = mine.filter(pk__in=request.user.memberships.filter(role__gte=Role.EDITOR).values("team"))
        return list(mine)

    return teams
