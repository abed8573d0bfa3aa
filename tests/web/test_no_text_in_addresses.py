"""No address that the site makes holds a customer's words, and each still leads where it should."""

import html
import re

import pytest
from django.test import Client
from django.urls import reverse

from classifier.admin import base, site
from classifier.models import Erasure, SavedInput, Submission
from classifier.services.inbox import decisions, receiving
from tests.support import build
from tests.support.reading import links_to, said

NAME = "zabriskie"
TEXT = f"good film says {NAME}"
HTMX = {"HX-Request": "true", "HX-Target": "calculation"}


@pytest.fixture
def model(team):
    rows = [(TEXT, "Positive"), (f"{NAME} great", "Positive"), ("bad film", "Negative"), ("poor", "Negative")]
    return build.model(build.dataset(team, [("text", "label"), *rows, (f"{NAME} again", None)]))


@pytest.fixture
def message(model):
    return receiving.receive(model, receiving.Message(Submission.Source.API, {"text": TEXT})).submission


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")


def addresses(response):
    found = re.findall(r'\s(?:href|action|formaction|hx-get|hx-post)="([^"]*)"', response.text)
    found += re.findall(r'id="link"[^>]* value="([^"]*)"', response.text)
    return [*map(html.unescape, found), response.get("HX-Replace-Url", "")]


def search(client, team, page, **fields):
    return client.post(reverse("search", args=[team.slug]), {"to": page, **fields})["Location"]


def test_no_page_near_a_message_or_an_example_puts_its_words_in_an_address(model, message, editor):
    calculation = links_to(editor.get(message.get_absolute_url()), "?message=")[0]
    pages = [message.get_absolute_url(), calculation, model.get_absolute_url()]
    pages += [reverse(name, args=[model.pk]) for name in ("words", "suspects")]
    pages += links_to(editor.get(calculation), "/trace/")
    responses = [editor.get(page) for page in pages]
    responses.append(editor.post(reverse("labelling", args=[model.dataset_id]), follow=True))
    for response in responses:
        assert response.status_code == 200
        assert not [address for address in addresses(response) if NAME in address]
    assert sum(NAME in response.text for response in responses) > 6
    assert not SavedInput.objects.exists()


def test_a_what_if_on_a_message_stores_nothing_and_goes_with_the_message(model, message, editor):
    form = {"message": message.pk, "text": TEXT, "alpha": "2", "strike": f"0:{NAME}"}
    answer = editor.post(model.get_absolute_url(), form, headers=HTMX)
    address = answer["HX-Replace-Url"]
    assert NAME not in address
    assert "1 struck out" in said(answer)
    assert said(answer) in said(editor.get(address))
    assert not SavedInput.objects.exists()
    decisions.delete(Submission.objects.all())
    assert "has been deleted" in said(editor.get(address))


def test_a_pasted_text_is_posted_and_named_by_a_copy_that_expires(model, message, editor):
    assert re.search(r'<form id="workbench"[^>]* method="post"', editor.get(model.get_absolute_url()).text)
    edited = {"message": message.pk, "text": f"bad {NAME}"}
    address = editor.post(model.get_absolute_url(), edited)["Location"]
    assert NAME not in address
    assert f"bad {NAME}" in editor.get(address).text
    assert SavedInput.objects.get().expires


@pytest.mark.parametrize("name", ["message", "example"])
def test_another_teams_model_cannot_name_our_text(model, message, cast, signed_in, name):
    theirs = build.model(build.dataset(cast.other_team))
    pk = message.pk if name == "message" else model.live.training_examples().get(number=1).pk
    page = said(signed_in("outsider").get(theirs.get_absolute_url(), {name: pk}))
    assert NAME not in page
    assert f"The {name} that this link named" in page


@pytest.mark.parametrize(("route", "box"), [("inbox", "search"), ("examples", "q"), ("words", "q")])
def test_a_search_is_hidden_in_its_address_until_an_erasure(model, message, team, editor, route, box):
    page = reverse(route, args=[model.dataset_id if route == "examples" else model.pk])
    address = search(editor, team, page, **{box: NAME})
    found = editor.get(address)
    assert f'value="{NAME}"' in found.text
    assert not [each for each in [address, *addresses(found)] if NAME in each]
    assert re.search(r'<form [^>]*role="search" method="post"', found.text)
    assert f'value="{NAME}"' in editor.get(page, {box: NAME}).text
    Erasure.objects.create(team=team)
    refused = editor.get(address)
    assert (refused.status_code, NAME in refused.text) == (400, False)


def test_another_team_cannot_read_a_search(model, team, cast, editor, signed_in):
    theirs = build.dataset(cast.other_team)
    address = search(editor, team, reverse("examples", args=[theirs.pk]), q=NAME)
    assert signed_in("outsider").get(address).status_code == 400


@pytest.mark.parametrize("page", ["", "//elsewhere.example/", "https://elsewhere.example/", "home"])
def test_a_search_leads_only_to_this_site(team, editor, page):
    assert editor.post(reverse("search", args=[team.slug]), {"to": page}).status_code == 400


@pytest.mark.parametrize("table", ["submission", "example", "wordcount"])
def test_the_admin_hides_its_searches_too(model, message, team, admin_user, table):
    admin = Client(enforce_csrf_checks=True)
    admin.force_login(admin_user)
    page = reverse(f"admin:classifier_{table}_changelist")
    form = re.search(r'role="search" method="post".*?</form>', admin.get(page).text, re.DOTALL)[0]
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
    address = admin.post(reverse("admin:search"), {**hidden, "q": NAME})["Location"]
    found = admin.get(address)
    plain = admin.get(page, {"q": NAME})
    assert list(found.context["cl"].result_list) == list(plain.context["cl"].result_list) != []
    assert f'value="{NAME}"' in found.text
    assert not [each for each in [address, *addresses(found)] if NAME in each]
    Erasure.objects.create(team=team)
    assert admin.get(address).status_code == 400


def test_the_admin_pages_through_words_without_naming_them(model, admin_client, monkeypatch):
    monkeypatch.setattr(base.Listing, "list_per_page", 1)
    words, link = [], ""
    while link is not None:
        listed = admin_client.get(reverse("admin:classifier_wordcount_changelist") + link).context["cl"]
        words += [row.word for row in listed.result_list]
        link = listed.next_link
        assert f"={words[-1]}" not in (link or "")
    assert words == sorted(model.live.word_counts.values_list("word", flat=True))


def test_every_list_in_the_admin_takes_a_posted_search():
    assert all(isinstance(each, base.Listing) for each in site._registry.values() if each.search_fields)
