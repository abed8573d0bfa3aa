"""Behind a proxy that the site was not told to trust, every visitor has the proxy's address."""

import pytest
from django.test import Client
from django.urls import reverse

from classifier.models import User
from classifier.web.accounts.sign_in_counts import COOKIE, MOST_CLAIMED_ADDRESSES

PASSWORD = "a long and unusual password"
PROXY = "10.0.0.1"
PAUSED, SIGNED_IN = 429, 302


@pytest.fixture(autouse=True)
def ada(db):
    return User.objects.create_superuser("ada", password=PASSWORD)


def attempt(password, *, name="ada", browser=None, claim=None, peer=PROXY, page="sign_in"):
    headers = {"X-Forwarded-For": claim} if claim else {}
    fields = {"username": name, "password": password}
    return (browser or Client()).post(reverse(page), fields, headers=headers, REMOTE_ADDR=peer).status_code


def guess_until_paused(**how):
    assert [attempt("wrong", **how) for _ in range(5)][-1] == PAUSED


def browser_of(name, page="sign_in"):
    browser = Client()
    assert attempt(PASSWORD, name=name, browser=browser, page=page) == SIGNED_IN
    browser.post(reverse("sign_out"))
    return browser


def test_a_stranger_behind_the_proxy_pauses_only_their_own_tries():
    guess_until_paused(claim="192.0.2.66")
    assert attempt(PASSWORD, claim="192.0.2.7, 192.0.2.66") == PAUSED
    assert attempt(PASSWORD, claim="192.0.2.7") == SIGNED_IN


@pytest.mark.parametrize("page", ["sign_in", "admin:login"])
def test_where_the_proxy_names_nobody_a_browser_that_has_signed_in_before_still_can(page):
    browser = browser_of("ada", page)
    guess_until_paused()
    assert attempt(PASSWORD, browser=browser) == SIGNED_IN
    assert attempt(PASSWORD) == PAUSED


def test_a_known_browser_has_five_tries_of_its_own():
    guess_until_paused(browser=browser_of("ada"))
    assert attempt(PASSWORD) == SIGNED_IN


def test_a_browser_is_known_only_for_the_username_that_signed_in_there():
    User.objects.create_user("bob", password=PASSWORD)
    bobs, made_up = browser_of("bob"), Client()
    made_up.cookies[COOKIE] = "100::1"
    guess_until_paused()
    assert [attempt(PASSWORD, browser=browser) for browser in (bobs, made_up)] == [PAUSED, PAUSED]


def test_made_up_addresses_buy_a_bounded_number_of_tries():
    statuses = [
        attempt("wrong", name="ada" + " " * number, claim=f"192.0.2.{number}")
        for number in range(MOST_CLAIMED_ADDRESSES + 6)
    ]
    assert statuses.index(PAUSED) == MOST_CLAIMED_ADDRESSES + 4
    assert statuses[-1] == PAUSED


@pytest.mark.parametrize(("trusted", "peer"), [("", "93.184.216.34"), ("10.0.0.2", PROXY)])
def test_they_buy_none_from_the_internet_or_once_a_proxy_is_trusted(settings, trusted, peer):
    settings.TRUSTED_PROXY = trusted
    guess_until_paused(peer=peer, claim="192.0.2.66")
    assert attempt(PASSWORD, peer=peer, claim="192.0.2.7") == PAUSED


def page_seen_by(user, **headers):
    browser = Client(REMOTE_ADDR=PROXY)
    browser.force_login(user)
    return browser.get(reverse("playground"), headers=headers).text


def test_only_an_administrator_is_told_of_the_proxy_and_only_until_it_is_trusted(ada, settings):
    forwarded = {"X-Forwarded-For": "192.0.2.7"}
    assert f"CLEARBAYES_TRUSTED_PROXY={PROXY}" in page_seen_by(ada, **forwarded)
    assert "proxy" not in page_seen_by(ada)
    assert "proxy" not in page_seen_by(User.objects.create_user("bob"), **forwarded)
    settings.TRUSTED_PROXY = PROXY
    assert "proxy" not in page_seen_by(ada, **forwarded)


def test_an_administrator_is_told_of_an_https_proxy_that_names_no_visitor(ada, settings):
    settings.HTTPS = True
    assert "X-Forwarded-For" in page_seen_by(ada)
