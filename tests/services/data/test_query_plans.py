"""Everyday work must reach its examples through an index, however large the dataset has grown."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from classifier.services.data import examples, history, revisions, searching
from classifier.services.review import labelling, own_answers
from tests.support import build
from tests.support.datasets import last_change

# What each database says when it reads a whole dataset, or sorts one.
WALKS = {
    "sqlite": r"SCAN (classifier_example|U\d)|INDEX examples_by_\w+ \(dataset_id=\?\)",
    "postgresql": r"Seq Scan on classifier_example|examples_by_\w+ .*\n.*Index Cond: \(dataset_id = \d+\)\n",
}


def plan(sql):
    with connection.cursor() as cursor:
        cursor.execute(f"{connection.ops.explain_query_prefix()} {sql}")
        return "".join(f"{row[-1]}\n" for row in cursor.fetchall())


@pytest.fixture
def large(team, django_capture_on_commit_callbacks):
    rows = [(f"text number {n}", ["a", "b", ""][n % 3]) for n in range(3 * revisions.LARGE)]
    with django_capture_on_commit_callbacks(execute=True):
        return build.dataset(team, [("text", "label"), *rows])


def test_paging_labelling_and_undoing_never_walk_the_dataset(large, cast):
    with CaptureQueriesContext(connection) as queries:
        searching.page(large, searching.Search(label="a"), after=100)
        examples.relabel(labelling.take_next(large, cast.labeller), "a", user=cast.labeller)
        history.of_change(last_change(large))
        own_answers.take_back(last_change(large), cast.labeller)
    statements = [
        query["sql"] for query in queries if re.search(r'(FROM|UPDATE) "classifier_example"', query["sql"])
    ]
    assert len(statements) > 10
    assert [(sql, plan(sql)) for sql in statements if re.search(WALKS[connection.vendor], plan(sql))] == []
