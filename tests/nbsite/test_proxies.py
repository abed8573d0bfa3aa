import pytest

from nbsite.server.proxies import Proxy

PROXY = "10.0.0.1"


def seen(proxy, peer=PROXY, hops="", scheme=""):
    environ = {"REMOTE_ADDR": peer, "HTTP_X_FORWARDED_FOR": hops, "HTTP_X_FORWARDED_PROTO": scheme}
    proxy.apply(environ)
    assert not [name for name in environ if "FORWARDED" in name]
    return environ["REMOTE_ADDR"], environ["wsgi.url_scheme"]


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
def test_the_visitor_is_the_last_address_that_our_own_proxies_did_not_add(count, hops, address):
    assert seen(Proxy(PROXY, count), hops=hops)[0] == address


@pytest.mark.parametrize(
    ("said", "scheme"), [("https, http", "https"), ("HTTP", "http"), ("", "https"), ("gopher", "https")]
)
def test_the_scheme_is_the_one_that_the_visitor_used(said, scheme):
    assert seen(Proxy("*", scheme="https"), scheme=said)[1] == scheme


@pytest.mark.parametrize("proxy", [Proxy(), Proxy(PROXY)])
def test_nobody_else_is_believed(proxy):
    assert seen(proxy, "192.0.2.1", "192.0.2.7", "https") == ("192.0.2.1", "http")
