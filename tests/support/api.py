"""Calling the API in this process."""

import json

from django.test import Client

from classifier.models import Role
from classifier.services.delivery import destinations
from classifier.services.inbox import receiving, rules
from classifier.services.people import tokens
from tests.support.mail import whole_mails


def caller(team, role=Role.VIEWER, user=None):
    return holding(tokens.create(team, name="A test", role=role, user=user))


def holding(secret):
    client = Client(enforce_csrf_checks=True)

    def call(method, path, body=None):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        return client.generic(method.upper(), f"/api/v1{path}", data, "application/json", headers=headers)

    return call


def id_for(route, model):
    """The id of a thing of this model's that the route can name."""
    if "/attachments" in route or "/original" in route:
        return whole_mails.receive(model, whole_mails.rich()).pk
    if "/submissions" in route:
        return receiving.receive(model, receiving.Message("api", {"text": "good"})).submission.pk
    if "/destinations" in route:
        return destinations.add(model, kind="webhook", address="https://desk.example/")[0].pk
    if "/rules" in route:
        return rules.add(model, ["solicitor"], "Legal", user=None).pk
    return model.team.jobs.last().pk


def fault(response):
    """(status, field), once the error is known to have the one shape."""
    assert response["Content-Type"] == "application/json"
    assert list(response.json()) == ["error"], response.json()
    error = response.json()["error"]
    assert list(error) == ["code", "field", "message"]
    assert error["message"].endswith((".", "?"))
    return response.status_code, error["field"]
