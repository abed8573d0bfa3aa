import pytest
from django.test import Client

from classifier.api.urls import api as ninja
from classifier.models import Role
from classifier.services.people import tokens


@pytest.fixture
def add(movies):
    token = tokens.create(movies.team, name="t", role=Role.EDITOR, user=None)
    client = Client(headers={"Authorization": f"Bearer {token}"})
    return lambda body: client.post("/api/v1/datasets/movies/examples", body, "application/json")


def test_the_references_sample_for_adding_examples_works(add):
    schemas = ninja.get_openapi_schema(path_prefix="/api/v1/")["components"]["schemas"]
    [sample] = schemas["NewExamples"]["examples"]
    assert add(sample).status_code == 201


@pytest.mark.parametrize(
    "blank", [{"text": " "}, {"fields": {}}, {"fields": {"text": None}, "label": "Fine"}]
)
def test_a_wholly_blank_example_is_refused(add, blank):
    answer = add({"items": [{"text": "good"}, blank]})
    assert (answer.status_code, answer.json()["error"]["field"]) == (422, "items.1")
