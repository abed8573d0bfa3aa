"""The guard on private addresses: as a function of addresses, and against servers started here."""

import socket
from ipaddress import ip_address

import pytest

from classifier.errors import Refusal
from classifier.services import outbound
from classifier.services.delivery import posting
from tests.support.mail import smtp
from tests.support.receivers import Receiver

PRIVATE = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.255.254 169.254.1.1 172.16.0.1 172.31.255.255
    192.0.0.9 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 ff0e::1 2001:db8::1 2001::1
    ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::
"""
PUBLIC = "11.0.0.1 100.128.0.1 172.32.0.1 2a00::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::"


def test_only_addresses_on_the_internet_are_public():
    public = [each for each in (PRIVATE + PUBLIC).split() if outbound.is_public(ip_address(each))]
    assert public == PUBLIC.split()


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ([], False),
        (["Desk.Internal."], True),
        (["internal", "other.desk.internal", "10.1.2.4", "::/0"], False),
        (["10.1.2.3"], True),
        (["10.1.0.0/16"], True),
    ],
)
def test_a_private_address_is_allowed_by_its_hosts_name_or_its_network(listed, expected):
    for address in ("10.1.2.3", "::ffff:10.1.2.3"):
        assert outbound.is_allowed("desk.internal", ip_address(address), listed) is expected


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f.0.0.1"])
def test_loopback_is_not_reached_under_any_spelling(receiver, host):
    url = receiver.url.replace("127.0.0.1", host)
    with pytest.raises(Refusal, match="CLEARBAYES_PRIVATE_HOSTS"):
        posting.clean_url(url)
    with pytest.raises(outbound.Unreachable, match="private network"):
        posting.post(url, b"{}", {})
    assert receiver.attempts == []


def test_a_name_is_looked_up_once_and_judged_by_the_address_that_it_gives(receiver, settings, monkeypatch):
    resolve = socket.getaddrinfo
    asked = []

    def to_loopback(host, *args, **kwargs):
        asked.append(host)
        return resolve("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    url = receiver.url.replace("127.0.0.1", "desk.example")
    with pytest.raises(outbound.Unreachable, match="private network"):
        posting.post(url, b"{}", {})
    settings.PRIVATE_HOSTS = ["desk.example"]
    asked.clear()
    posting.post(f"{url}/é?a=b%20c", b"{}", {})
    assert asked.count("desk.example") == 1
    [post] = receiver.attempts
    assert (post.headers["host"], post.path) == (f"desk.example:{receiver.port}", "/hook/%C3%A9?a=b%20c")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(receiver, loopback, status):
    receiver.answer = status
    with pytest.raises(outbound.Unreachable, match="a redirect"):
        posting.post(receiver.url, b"{}", {})
    assert len(receiver.attempts) == 1


@pytest.mark.parametrize("answer", ["hang", "drip"])
def test_a_receiver_that_never_finishes_its_answer_is_cut_off(receiver, loopback, monkeypatch, answer):
    monkeypatch.setattr(posting, "SECONDS", 0.2)
    receiver.answer = answer
    with pytest.raises(outbound.Unreachable, match="did not answer within"):
        posting.post(receiver.url, b"{}", {})


def test_a_certificate_must_be_trusted_and_name_the_host(loopback, monkeypatch):
    with Receiver(smtp.server_context()) as right, Receiver(smtp.server_context("other.example")) as wrong:
        with pytest.raises(outbound.Unreachable, match="not trusted"):
            posting.post(right.url, b"{}", {})
        monkeypatch.setenv("SSL_CERT_FILE", smtp.trust()["SSL_CERT_FILE"])
        with pytest.raises(outbound.Unreachable, match="not trusted"):
            posting.post(wrong.url, b"{}", {})
        posting.post(right.url, b"{}", {})
    assert (len(right.taken), wrong.attempts) == (1, [])


@pytest.mark.parametrize(
    "url",
    [
        "example.org/hook",
        "ftp://example.org/",
        "https:///hook",
        "https://example.org:99999/",
        "https://example.org/a\r\nb",
        "https://ann:secret@example.org/",
        "https://[example/",
        f"https://{'a' * 70}.example/",
    ],
)
def test_an_address_that_cannot_be_posted_to_is_refused(url):
    with pytest.raises(Refusal):
        posting.clean_url(url)
