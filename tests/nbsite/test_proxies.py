import pytest
from django.http import HttpResponse
from django.test import RequestFactory

from classifier.web.proxying import ProxyMiddleware

PROXY = "10.0.0.1"


def seen(peer=PROXY, hops="", scheme=""):
    headers = {"X-Forwarded-For": hops, "X-Forwarded-Proto": scheme}
    request = RequestFactory().get("/", headers=headers, REMOTE_ADDR=peer)
    ProxyMiddleware(lambda _: HttpResponse())(request)
    return request.META["REMOTE_ADDR"], request.scheme


@pytest.mark.parametrize(
    ("count", "hops", "address"),
    [
        (1, "198.51.100.1, 192.0.2.7", "192.0.2.7"),
        (2, "198.51.100.1, 192.0.2.7, 10.0.0.2", "192.0.2.7"),
        (3, "192.0.2.7", "192.0.2.7"),
        (1, "192.0.2.7:4711", "192.0.2.7"),
        (1, '"[2001:db8::1]:4711"', "2001:db8::1"),
        (1, "::ffff:192.0.2.7", "192.0.2.7"),
        (1, "unknown", PROXY),
        (1, "", PROXY),
    ],
)
def test_the_visitor_is_the_last_address_that_our_own_proxies_did_not_add(settings, count, hops, address):
    settings.TRUSTED_PROXY, settings.PROXY_COUNT = PROXY, count
    assert seen(hops=hops)[0] == address


@pytest.mark.parametrize(
    ("said", "scheme"), [("https, http", "https"), ("HTTP", "http"), ("", "https"), ("gopher", "https")]
)
def test_the_scheme_is_the_one_that_the_visitor_used(settings, said, scheme):
    settings.TRUSTED_PROXY, settings.HTTPS = "*", True
    assert seen(scheme=said)[1] == scheme


@pytest.mark.parametrize("proxy", ["", PROXY])
def test_nobody_else_is_believed(settings, proxy):
    settings.TRUSTED_PROXY = proxy
    assert seen("192.0.2.1", "192.0.2.7", "https") == ("192.0.2.1", "http")


def test_the_proxy_is_known_on_a_socket_that_takes_both_kinds_of_address(settings):
    settings.TRUSTED_PROXY = PROXY
    assert seen(f"::ffff:{PROXY}", "192.0.2.7")[0] == "192.0.2.7"
