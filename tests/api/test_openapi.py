"""Requests made from our own OpenAPI document, sound and unsound, get answers that it describes."""

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode, checks

from classifier.api.urls import api as ninja
from classifier.models import Role
from classifier.services.people import tokens
from tests.support.api import id_for

pytestmark = pytest.mark.slow

DOCUMENT = ninja.get_openapi_schema(path_prefix="/api/v1/")
ROUTES = [(path, method) for path, operations in DOCUMENT["paths"].items() for method in operations]
CHECKS = [checks.not_a_server_error, checks.content_type_conformance, checks.response_schema_conformance]


@pytest.fixture
def schema(movie_model):
    """Django would close the test's connection after each request, as its own test client knows."""
    ends = (signals.request_started, signals.request_finished)
    for signal in ends:
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    for signal in ends:
        signal.connect(close_old_connections)


@pytest.mark.parametrize(("path", "method"), ROUTES)
def test_no_request_causes_a_server_error(schema, team, movie_model, path, method):
    headers = {"Authorization": f"Bearer {tokens.create(team, name='fuzz', role=Role.EDITOR, user=None)}"}
    real = {"name": "movies", "number": 1, "n": 0, "question": "label", "id": id_for(path, movie_model)}
    operation = schema[path][method]
    statuses = set()

    @settings(max_examples=10 if method == "get" else 40, suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE))
    def send(case):
        case.call_and_validate(headers=headers, checks=CHECKS)
        case.path_parameters = {name: real[name] for name in case.path_parameters or ()}
        statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

    send()
    assert statuses - {401, 403, 404}
