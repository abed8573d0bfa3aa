import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client
from django.urls import reverse

from classifier.models import User
from classifier.services.people import accounts
from tests.support.sites import PASSWORD

NEW = "another long and unusual one"
TWICE = {"new_password1": NEW, "new_password2": NEW}


@pytest.fixture
def user(db):
    return User.objects.create_superuser("admin", "admin@example.org", PASSWORD)


@pytest.fixture
def with_mail(settings):
    settings.EMAIL_URL = "memorymail://"


def attempt(password, name="admin", page="sign_in", **request):
    return Client().post(reverse(page), {"username": name, "password": password}, **request)


def lock_out(name="admin", page="sign_in"):
    return [attempt("wrong", name, page) for _ in range(5)]


def let_pass(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def choose_at(link):
    client = Client()
    return client.post(client.get(link).url, TWICE)


@pytest.mark.parametrize("page", ["sign_in", "admin:login"])
def test_five_wrong_passwords_pause_both_sign_in_pages_for_a_stated_time(user, page):
    tries = lock_out(page=page)
    assert [each.status_code for each in tries] == [200, 200, 200, 200, 429]
    assert "Try again in 15 minutes" in tries[-1].text
    let_pass(11)
    for either in ("sign_in", "admin:login"):
        refused = attempt(PASSWORD, page=either)
        assert "Try again in 4 minutes" in refused.text
        assert 180 < int(refused["Retry-After"]) <= 240
    let_pass(4)
    assert attempt(PASSWORD, page=page).status_code == 302


def test_one_persons_mistakes_do_not_lock_out_others_behind_the_same_proxy(user):
    assert lock_out("nobody")[-1].status_code == 429
    assert attempt(PASSWORD).status_code == 302


def test_a_change_of_browser_or_of_spacing_does_not_start_the_count_again(user):
    for number in range(5):
        last = attempt("wrong", "admin" + " " * number, headers={"User-Agent": str(number)})
    assert "Try again in 15 minutes" in last.text


def test_signing_in_forgets_earlier_mistakes(user):
    statuses = [attempt(password).status_code for password in ["wrong"] * 4 + [PASSWORD] + ["wrong"] * 4]
    assert 429 not in statuses


def test_a_failed_sign_in_stores_neither_the_password_nor_an_invitations_key(user, client):
    client.post(
        "/sign-in/?next=/invitations/secret/", {"username": "admin", "password": "secret", "next": "/secret"}
    )
    assert "secret" not in str(AccessAttempt.objects.values().get())


def test_changing_the_password_takes_the_old_one_and_signs_other_browsers_out(user, client):
    elsewhere = Client()
    for browser in (client, elsewhere):
        browser.force_login(user)
    assert client.post(reverse("account"), {"old_password": "wrong", **TWICE}).status_code == 200
    client.post(reverse("account"), {"old_password": PASSWORD, **TWICE})
    assert [browser.get(reverse("account")).status_code for browser in (client, elsewhere)] == [200, 302]
    assert attempt(NEW).status_code == 302


def test_changing_the_address_takes_the_password(user, client, with_mail):
    client.force_login(user)
    for password, kept in [("wrong", "admin@example.org"), (PASSWORD, "new@example.org")]:
        client.post(reverse("account_email"), {"email": "new@example.org", "password": password})
        assert User.objects.get().email == kept


def test_a_reset_link_works_once_and_ends_a_pause(user, client):
    lock_out()
    link = accounts.reset_path(user)
    choose_at(link)
    assert "This link does not work" in client.get(link).text
    assert attempt(NEW).status_code == 302


def test_without_mail_the_reset_page_sends_people_to_an_administrator(user, client, mailoutbox):
    assert (
        "ask one of its administrators" in client.post(reverse("password_reset"), {"email": user.email}).text
    )
    assert mailoutbox == []


def test_with_mail_one_link_is_sent_and_the_page_does_not_say_who_has_an_account(
    user, client, with_mail, mailoutbox, settings
):
    settings.PUBLIC_URL = "https://bayes.example.org"
    for address in ["ADMIN@example.org", "admin@example.org", "nobody@example.org"]:
        assert (
            "If an account has"
            in client.post(reverse("password_reset"), {"email": address}, follow=True).text
        )
    (mail,) = mailoutbox
    choose_at(re.search(r"https://bayes\.example\.org(/reset/\S+)", mail.body)[1])
    assert attempt(NEW).status_code == 302


@pytest.mark.slow
def test_one_setting_gives_the_mail_server_and_the_sender(site):
    site.env["CLEARBAYES_EMAIL_URL"] = "smtp+tls://me:p%40ss@mail.example.org:587?from=bayes@example.org"
    names = ["EMAIL_HOST", "EMAIL_PORT", "EMAIL_HOST_PASSWORD", "EMAIL_USE_TLS", "DEFAULT_FROM_EMAIL"]
    printed = site.python(
        f"from django.conf import settings; print(*(getattr(settings, n) for n in {names}))"
    )
    assert printed.split() == ["mail.example.org", "587", "p@ss", "True", "bayes@example.org"]
