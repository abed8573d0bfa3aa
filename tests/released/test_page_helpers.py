"""A program that calls the pages' helpers. It uses released names alone, so it passes on 0.1.0 too."""

import pytest
from django.contrib.messages.storage.cookie import CookieStorage
from django.http import QueryDict
from django_htmx.middleware import HtmxDetails

from classifier import tabular
from classifier.models import Example
from classifier.services import evaluations, imports, public_forms
from classifier.web.imports import forms as import_forms
from classifier.web.imports import views as import_views
from classifier.web.inbox import reviewing, trays, trends
from classifier.web.labelling import views as labelling
from classifier.web.playground import views as playground
from classifier.web.playground.grid import Grid
from classifier.web.public_forms import inputs, sending
from classifier.web.versions import compare
from tests.support import build


@pytest.fixture
def form(movie_model):
    return public_forms.publish(movie_model, title="Reviews")


@pytest.fixture
def post(rf, cast):
    def request(data, address="/"):
        made = rf.post(address, data)
        made.user = cast.editor
        made.htmx = HtmxDetails(made)
        made._messages = CookieStorage(made)
        return made

    return request


def test_a_previews_roles_are_read_and_shown(team, movies):
    layout = imports.preview(build.upload(team), tabular.Choices(), None)
    data = QueryDict(f"columns={import_forms.fingerprint(layout)}&label=label&role_0=label&role_1=category")
    chosen = {"label": "text", "unlabelled": False, "kinds": {"label": "category"}}
    assert import_forms.chosen_roles(layout, data) == chosen
    assert import_forms.chosen_roles(layout, {"columns": "others"}) == {}
    assert import_views.corrections(layout, data, movies) == chosen | {"kinds": {}}
    assert import_views.shown_columns(layout, movies)["columns"] == [
        {"name": "text", "role": "text", "settled": True},
        {"name": "label", "role": "label", "settled": False},
    ]


def test_a_form_is_shown_and_received(form, post):
    assert inputs.inputs(form, {"text": "great", "your_name": "Ann"}) == [
        inputs.Input("text", "text", [], "great"),
        inputs.Input("your_name", "extra", [], "Ann"),
    ]
    refusal = sending.show(post({}), form, {"text": "my own words"}, "Not today.", 400)
    assert refusal.status_code == 400
    assert b"my own words" in refusal.content
    assert b"Not today." in refusal.content
    assert sending.receive(post({"text": "great"}), form).url == sending.thank(form, None).url
    assert form.submissions.get().predicted == "Positive"


def test_messages_are_counted_and_reviewed(form, movie_model, post):
    older, newer = (public_forms.submit(form, {"text": text}) for text in ("great", "a great movie"))
    assert trays.label_trays(form, {"Positive": 3}) == [{"label": "Positive", "size": 2, "colour": 3}]
    [row] = trends.volume(form, {"Positive": 3})
    [bar] = row["bars"]
    assert (row["label"], row["colour"], row["total"]) == ("Positive", 3, 2)
    assert (bar.count, bar.x, bar.y, bar.height) == (2, 216, 0, 24)
    assert list(reviewing.explanation(movie_model, newer)) == ["summary"]

    request = post({"label": "Positive"})
    onward = reviewing.next_page(request, movie_model, newer)
    assert onward.endswith(f"/{older.pk}/")
    assert reviewing.review(request, movie_model, newer, onward).url == onward
    assert trends.agreement(form) == {"reviewed": 1, "agreed": 1, "sure": 1, "sure_and_agreed": 1, "share": 1}


def test_a_step_labels_an_example(movies, cast):
    seen = Example.objects.live(movies).get(number=1)
    data = dict.fromkeys(["bring_back", "undo", "skip", "label"]) | {"seen": seen.pk, "typed": "Negative"}
    labelling.step(movies, cast.editor, data)
    movies.refresh_from_db()
    assert Example.objects.live(movies).get(number=1).label == "Negative"


def test_the_playground_edits_works_and_shows(post):
    data = QueryDict("edit=paste&header=yes&pasted=text,label%0Agood+film,Yes%0Abad+film,No").copy()
    grid = playground.edited(grid=Grid((), ()), data=data)
    assert grid.rows == (("good film", "Yes"), ("bad film", "No"))
    context = playground.worked(grid=grid, data=data, event_model="multinomial", table=[("table", "x")])
    assert (context["unlabelled"], context["sheet"].decided) == (0, True)
    assert context["address"].startswith("/playground/?table=x&")
    assert b"bad film" in playground.shown(post({}), grid=grid, data=data).content


def test_two_versions_of_the_same_examples_do_not_differ(movies, movie_model, rf):
    versions = [movie_model.live, build.model(movies).live]
    changes = compare.changes(rf.get("/"), *map(evaluations.held_out, versions))
    assert (changes["moves"], changes["any_changed"]) == ([], False)
