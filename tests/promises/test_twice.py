"""Every form, sent twice."""

import re
from pathlib import Path

import pytest
from django.conf import settings
from django.db import transaction
from django.test import Client
from django.urls import reverse

from classifier.admin.sites import site as admin_site
from classifier.models import User
from classifier.web.repeats import middleware, tickets
from tests.promises import worlds
from tests.promises.routes import PAGES

POSTING_FORM = re.compile(r"<form\b[^>]*(?:method=\"post\"|hx-post).*?</form>", re.S | re.I)
RENEWS_A_HOLD = "submission_hold"  # an open page posts it again and again, to keep its message


@pytest.fixture
def things(team, cast):
    return worlds.furnish(team, cast.owner, "quokka")


def filled(values, things):
    return {key: things.get(each, each) for key, each in values.items()}


def address(name, things):
    args = [things.get(each, each) for each in PAGES[name].args.split()]
    return reverse(name, args=args, query=filled(PAGES[name].query, things))


def admin_addresses():
    for model in admin_site._registry:
        prefix = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        yield from (reverse(f"{prefix}_{view}") for view in ("changelist", "add"))
        if first := model.objects.order_by("pk").first():
            yield from (reverse(f"{prefix}_{view}", args=[first.pk]) for view in ("change", "delete"))


def test_every_form_on_every_page_has_a_ticket(things, signed_in):
    administrator = Client()
    administrator.force_login(User.objects.create_superuser("root"))
    owner = signed_in("owner")
    visits = [(owner, address(name, things)) for name, route in PAGES.items() if route.get]
    visits += [(administrator, url) for url in admin_addresses()]
    seen = 0
    for client, url in visits:
        for form in POSTING_FORM.findall(client.get(url).getvalue().decode(errors="replace")):
            assert f'name="{tickets.FIELD}"' in form, (url, form[:200])
            seen += 1
    assert seen > 100


def test_every_form_in_a_template_has_a_ticket_whatever_state_shows_it():
    for path in Path(settings.ASSETS, "templates").rglob("*.html"):
        for form in POSTING_FORM.findall(path.read_text()):
            marks = ("{% csrf_token %}", "{% once_field %}", f'name="{tickets.FIELD}"', "{% partial seen %}")
            assert any(mark in form for mark in marks), (path, form[:200])


def test_every_post_sent_again_changes_nothing_and_leads_where_the_first_led(things, signed_in):
    changed_something = 0
    for name in [name for name, route in PAGES.items() if route.post]:
        with transaction.atomic():
            owner = signed_in("owner")
            owner.cookies[settings.CSRF_COOKIE_NAME] = "c" * 32
            data = {**filled(PAGES[name].data, things), tickets.FIELD: tickets.new()}
            before = worlds.everything()
            first = owner.post(address(name, things), data)
            between = worlds.everything()
            second = owner.post(address(name, things), data)
            assert worlds.everything() == between or name == RENEWS_A_HOLD, name
            assert second.status_code == first.status_code, name
            assert second.get("Location") == first.get("Location"), name
            assert between == before or name not in middleware.ONLY_CALCULATE, name
            changed_something += between != before
            transaction.set_rollback(True)
    assert changed_something > 30


def test_the_routes_that_are_treated_apart_exist():
    assert set(PAGES) >= middleware.NO_RECEIPT | middleware.USED_UP
