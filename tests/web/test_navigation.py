import re

import pytest
from django.urls import reverse

from classifier.models import Delivery, Job
from classifier.services.classifiers import training
from classifier.services.data import typed_examples
from classifier.services.inbox import inboxes, public_forms, receiving
from classifier.services.operations import samples
from classifier.web.starting.checklist import checklist_of
from tests.support import build, connections

TABLE = [("size", "label"), ("small", "keep"), ("large", "return"), ("small", "keep")]


def tabs(page):
    """Each row of tabs, with a star after the current one."""
    return [
        [title + "*" * ("aria-current" in link) for link, title in re.findall(r"<a ([^>]*)>([^<]*)", row)]
        for row in re.findall(r'<nav class="tabs.*?</nav>', page.text, re.DOTALL)
    ]


def test_a_project_has_six_places_and_the_current_one_shows_its_sections(movie_model, signed_in):
    page = signed_in("editor").get(reverse("words", args=[movie_model.pk]))
    assert tabs(page) == [
        ["Overview", "Examples", "Model*", "Inbox", "Report", "Settings"],
        ["Try it", "A whole file", "How good it is", "Suspects", "Words*", "Versions", "API"],
    ]


def test_a_page_whose_address_is_elsewhere_marks_the_place_that_leads_to_it(team, movie_model, signed_in):
    owner = signed_in("owner")
    trace = reverse(
        "trace", args=[movie_model.pk, 1], query={"column": 0, "word": "good", "label": "Positive"}
    )
    for address, place in [
        (reverse("erasure_search", args=[team.slug]), "Settings*"),
        (reverse("delete_model", args=[movie_model.pk]), "Model*"),
        (reverse("write_examples", args=[movie_model.dataset_id]), "Examples*"),
        (trace, "Model*"),
    ]:
        assert place in tabs(owner.get(address))[0], address


def test_a_dataset_offers_only_what_the_role_may_use(movies, signed_in):
    page = signed_in("viewer").get(reverse("export", args=[movies.pk]))
    assert tabs(page) == [["Overview", "Examples*", "Report"], ["Browse", "Topics", "Export*", "History"]]


def test_a_model_for_a_table_shows_no_inbox_until_it_has_one_and_then_opens_there(team, signed_in):
    model = build.model(build.dataset(team, TABLE, "sizes", kinds={"size": "category"}, label="label"))
    viewer, inbox = signed_in("viewer"), reverse("inbox", args=[model.pk])
    assert "Inbox" not in tabs(viewer.get(model.get_absolute_url()))[0]
    assert "Inbox*" in tabs(viewer.get(inbox))[0]
    assert f'href="{inbox}"' not in viewer.get(team.get_absolute_url()).text
    inboxes.start(model)
    assert "Inbox" in tabs(viewer.get(model.get_absolute_url()))[0]
    assert f'<a href="{inbox}"><bdi>sizes' in viewer.get(team.get_absolute_url()).text


def test_the_checklist_follows_a_team_from_its_labels_to_a_first_delivery(team, signed_in):
    editor = signed_in("editor")

    def next_step():
        step = checklist_of(team).next_step
        page = editor.get(reverse("checklist", args=[team.slug])).text
        target = ' target="_blank"' if step.title == "Send a first message" else ""
        assert f'class="button primary" href="{step.url}"{target}>{step.title}' in page
        assert editor.get(step.url).status_code == 200
        return step.title

    build.model(samples.load(samples.SAMPLES[0], team, None))
    assert next_step() == "Name your labels"
    dataset = typed_examples.start_dataset(team, name="mail", label_names=["Bill", "Bug"], user=None)
    assert next_step() == "Give some examples"
    rows = [(f"{label} {number}", label) for label in ("Bill", "Bug") for number in range(10)]
    build.dataset(team, [(dataset.columns[0].name, dataset.label_column), *rows], "mail")
    assert next_step() == "Train a model"
    model = build.model(dataset)
    assert next_step() == "Let messages in"
    public_forms.publish(model, title="Write to us")
    assert next_step() == "Say where they go"
    message = receiving.receive(model, receiving.Message("api", {dataset.columns[0].name: "bug"})).submission
    connections.failed_delivery(message)
    assert next_step() == "Send a first message"
    assert "Next for <bdi>mail</bdi>: send a first message" in editor.get(team.get_absolute_url()).text
    Delivery.objects.update(state=Delivery.State.DELIVERED)
    assert checklist_of(team).next_step is None
    assert "have been sorted and delivered" in editor.get(team.get_absolute_url()).text


def test_the_checklist_stays_open_while_a_first_message_is_typed_in_the_public_form(team, signed_in):
    editor = signed_in("editor")
    model = build.model(build.dataset(team, build.MOVIES, "mail"))
    checklist = reverse("checklist", args=[team.slug])
    assert 'target="_blank"' not in editor.get(checklist).text

    form = public_forms.publish(model, title="Write to us")
    in_a_new_tab = f'href="{form.get_absolute_url()}" target="_blank"'
    assert editor.get(checklist).text.count('target="_blank"') == 1
    assert in_a_new_tab in editor.get(checklist).text

    connections.failed_delivery(
        receiving.receive(model, receiving.Message("api", {"text": "good"})).submission
    )
    assert in_a_new_tab in editor.get(checklist).text
    assert in_a_new_tab in editor.get(reverse("connect", args=[model.pk])).text


def test_a_models_pages_lead_back_to_the_checklist_only_for_someone_who_is_following_it(team, signed_in):
    editor = signed_in("editor")
    checklist = reverse("checklist", args=[team.slug])
    older = build.model(build.dataset(team, name="older"))
    model = build.model(build.dataset(team, name="mail"))
    assert checklist not in editor.get(model.get_absolute_url()).text

    editor.get(checklist)
    page = editor.get(model.get_absolute_url()).text
    assert f'Next step: <a href="{reverse("connect", args=[model.pk])}">let messages in' in page
    assert checklist in page
    assert checklist not in editor.get(older.get_absolute_url()).text

    connections.failed_delivery(
        receiving.receive(model, receiving.Message("api", {"text": "good"})).submission
    )
    Delivery.objects.update(state=Delivery.State.DELIVERED)
    assert "A first message has been delivered." in editor.get(model.get_absolute_url()).text
    assert "That is every step" in editor.get(checklist).text
    assert checklist not in editor.get(model.get_absolute_url()).text


@pytest.mark.parametrize(("role", "is_asked"), [("labeller", False), ("editor", True)])
def test_the_teams_page_works_out_the_checklist_only_for_those_who_see_it(team, signed_in, role, is_asked):
    assert ("checklist" in signed_in(role).get(team.get_absolute_url()).context) == is_asked


def test_the_teams_page_asks_again_until_its_jobs_have_ended(team, movies, signed_in):
    viewer = signed_in("viewer")
    address = team.get_absolute_url()
    asking_again = {"HX-Request": "true", "HX-Trigger": "running"}
    job = training.start(movies, user=None, send=False)
    assert '<div id="running" hx-get' in viewer.get(address).text
    assert viewer.get(address, headers=asking_again).status_code == 204
    Job.objects.filter(pk=job.pk).update(state=Job.State.DONE)
    assert '<div id="running">' in viewer.get(address, headers=asking_again).text
