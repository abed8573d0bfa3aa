"""A playground question in an address: its table, its model for text, and its input."""

import re

from django.http import Http404, QueryDict

from classifier import bayes
from classifier.web.calculations import links, subject
from classifier.web.calculations.question import QuestionForm
from classifier.web.playground.counts_table import CountsTable
from classifier.web.playground.grid import Grid
from classifier.web.playground.learning import Learnt
from classifier.web.playground.worked_examples import BY_NAME, EXAMPLES, WorkedExample

LONGEST_INPUT = 5_000
CELL_FIELD = re.compile(r"text|c\d+")
USUAL_EVENT_MODEL = bayes.EVENT_MODELS[0]

Table = Grid | CountsTable


def from_address(query: QueryDict) -> tuple[Table, QueryDict]:
    """The table and the question. A worked example that is named with no question comes with its own."""
    if "table" in query:
        return Grid.from_token(query.get("table", "")), query
    if "counts" in query:
        return CountsTable.from_token(query.get("counts", "")), query
    example = BY_NAME.get(query.get("example", EXAMPLES[0].name))
    if example is None:
        raise Http404
    query = query.copy()
    if not any(map(CELL_FIELD.fullmatch, query)):
        for name, value in example.query.items():
            query.setdefault(name, value)
    return example.grid, query


def event_model_in(data: QueryDict) -> str:
    """The model for text that the question names."""
    named = data.get("model", "")
    return named if named in bayes.EVENT_MODELS else USUAL_EVENT_MODEL


def example_with(table: Table) -> WorkedExample | None:
    """The worked example that has just this table."""
    return next((example for example in EXAMPLES if example.grid == table), None)


def table_query(table: Table, event_model: str) -> links.Query:
    """The part of an address that brings back the table and its model for text."""
    if example := example_with(table):
        query = [("example", example.name)]
    else:
        query = [("table" if isinstance(table, Grid) else "counts", table.token())]
    if event_model != USUAL_EVENT_MODEL:
        query.append(("model", event_model))
    return query


def form_for(learnt: Learnt, data: QueryDict) -> QuestionForm:
    """The question's form, within the playground's limit."""
    form = QuestionForm(subject.of_counts(learnt.model, learnt.words, learnt.lookup, learnt.colours), data)
    if sum(len(data.get(name, "")) for name in form.names.values()) > LONGEST_INPUT:
        form.add_error(None, f"The playground classifies up to {LONGEST_INPUT:,} characters at a time.")
    return form
