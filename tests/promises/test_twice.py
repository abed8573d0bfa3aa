"""Every form, sent twice."""

import re
from pathlib import Path

import pytest
from django.conf import settings
from django.contrib.auth import base_user
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from classifier.admin.sites import site as admin_site
from classifier.models import User
from classifier.services import outbound, uploads
from classifier.services.background import cleanup, runner
from classifier.services.inbox import sorting
from classifier.web.repeats import routes, tickets
from nbsite.storage import Storage
from tests.promises import worlds
from tests.promises.routes import PAGES

POSTING_FORM = re.compile(r"<form\b[^>]*(?:method=\"post\"|hx-post).*?</form>", re.S | re.I)
UPLOADS = ("upload", "classify_file", "evaluate_file", "model_upload")
SLOW_WORK = [
    *((base_user, "make_password"), (base_user, "check_password"), (Storage, "_save"), (uploads, "inspect")),
    *((outbound, "connect"), (sorting, "try_to_sort"), (runner, "run_here"), (cleanup, "clear")),
]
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


@pytest.mark.slow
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
            marks += ('{% include "topics/parts.html#seen" %}',)
            assert any(mark in form for mark in marks), (path, form[:200])


@pytest.mark.slow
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
            if instead := getattr(first, "repeat_leads_to", None):  # A secret is not shown again.
                assert second["Location"] == instead, name
            else:
                assert second.status_code == first.status_code, name
                assert second.get("Location") == first.get("Location"), name
            assert between == before or name not in routes.ONLY_CALCULATE, name
            changed_something += between != before
            transaction.set_rollback(True)
    assert changed_something > 30


def test_the_routes_that_are_treated_apart_exist():
    admin = {f"admin:{getattr(pattern, 'name', '')}" for pattern in admin_site.get_urls()}
    admin |= {f"admin:{pattern.name}" for pattern in admin_site.get_model_admin(User).get_urls()}
    assert set(PAGES) | admin >= routes.NO_TICKET | routes.SLOW | routes.USED_UP


@pytest.mark.slow
def test_no_post_does_slow_work_in_its_tickets_transaction(things, signed_in, monkeypatch):
    """A route that fails this belongs in `routes.SLOW`."""
    depths = []

    def watched(work):
        def watching(*args, **kwargs):
            depths.append((work.__name__, len(connection.atomic_blocks)))
            return work(*args, **kwargs)

        return watching

    for owner, attribute in SLOW_WORK:
        monkeypatch.setattr(owner, attribute, watched(getattr(owner, attribute)))
    seen = set()
    for name in [name for name, route in PAGES.items() if route.post]:
        with transaction.atomic():
            owner = signed_in("owner")
            owner.cookies[settings.CSRF_COOKIE_NAME] = "c" * 32
            data = {**filled(PAGES[name].data, things), tickets.FIELD: tickets.new()}
            data |= {"file": SimpleUploadedFile("a.csv", b"text,label\ngood,a\n")} if name in UPLOADS else {}
            depths.clear()
            owner.post(address(name, things), data)
            assert [work for work, depth in depths if depth > len(connection.atomic_blocks)] == [], name
            seen |= {work for work, _ in depths}
            transaction.set_rollback(True)
    assert seen >= {"_save", "inspect", "try_to_sort", "clear"}
