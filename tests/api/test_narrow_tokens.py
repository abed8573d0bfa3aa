import pytest

from classifier.errors import Refusal
from classifier.models import Role
from classifier.models.teams import NarrowRole
from classifier.services.inbox import receiving, rules
from tests.api.test_roles import ROUTES
from tests.support.api import caller, fault, holding, id_for
from tests.support.commands import command

JOBS = {
    NarrowRole.CLASSIFY: {"post /models/{name}/classify": 200, "post /models/{name}/classify-batch": 200},
    NarrowRole.SUBMIT: {"post /models/{name}/submissions": 201},
}


@pytest.mark.parametrize("role", NarrowRole)
def test_a_narrow_token_is_refused_on_every_route_but_its_own(team, movie_model, role):
    call = holding(command("create_token", "--role", role.name.lower(), "--team", team.slug).strip())
    statuses = {}
    for method, route, _, body in ROUTES:
        path = route.format(name="movies", number=1, n=0, question="label", id=id_for(route, movie_model))
        statuses[f"{method} {route}"] = call(method, path, body).status_code
    assert {route: status for route, status in statuses.items() if status != 403} == JOBS[role]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("classify", {"text": "good", "explain": True}),
        ("classify-batch", {"items": [{"text": "good"}], "explain": True}),
        ("classify-batch", {"items": [{"text": "good"}, {"text": "bad", "explain": True}]}),
    ],
)
def test_a_token_that_only_classifies_is_shown_no_counts(team, movie_model, route, body):
    path = f"/models/movies/{route}"
    assert fault(caller(team, NarrowRole.CLASSIFY)("post", path, body)) == (403, "explain")
    assert "calculation" in caller(team, Role.VIEWER)("post", path, body).text


def test_a_token_that_only_submits_is_told_only_the_ids_even_of_another_callers_message(team, movie_model):
    rules.add(movie_model, ["solicitor"], "Legal", user=None)
    message = receiving.Message("api", {"text": "my card is 4929"}, external_id="T-1")
    theirs = receiving.receive(movie_model, message).submission
    call = caller(team, NarrowRole.SUBMIT)

    repeat = call("post", "/models/movies/submissions", {"text": "a guess", "external_id": "T-1"})
    new = call("post", "/models/movies/submissions", {"text": "my solicitor"})

    assert (repeat.status_code, repeat.json()) == (200, {"id": theirs.pk, "external_id": "T-1"})
    stored = movie_model.submissions.get(decided_by="rule")
    assert (new.status_code, new.json()) == (201, {"id": stored.pk, "external_id": None})


def test_a_token_that_submits_needs_a_labeller_and_does_not_fall_to_a_viewers_reading(
    cast, team, movie_model
):
    with pytest.raises(Refusal, match="more than you can"):
        caller(team, NarrowRole.SUBMIT, cast.viewer)
    call = caller(team, NarrowRole.SUBMIT, cast.labeller)
    assert call("post", "/models/movies/submissions", {"text": "good"}).status_code == 201
    team.memberships.filter(user=cast.labeller).update(role=Role.VIEWER)
    assert fault(call("post", "/models/movies/submissions", {"text": "good"})) == (401, None)
    assert fault(call("get", "/models/movies/submissions")) == (401, None)
