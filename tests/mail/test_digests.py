"""Stored digests must go on matching their mails, or seen and erased mail would arrive again."""

import pytest

from classifier import mail
from tests.mail.test_reading import written

HEAD = "From: Ann [Shop] <ann@example.org>\nDate: 2 Mar 2026 9:15 GMT\nSubject: =?gb2312?b?04aGzg==?=\n"
PARTS = (
    "--=_b\nContent-Type: text/html\n\n"
    '<p>See <a href="https://example.org/a">here</a></p><ul><li>One</ul><blockquote>Two</blockquote>'
    '<div class="gmail_signature">Ann <img alt="logo" src="cid:1"></div>\n'
    "--=_b\nContent-Type: text/plain; format=flowed; charset=us-ascii\n\nGebühr \nfür März\n"
    "--=_b\nContent-Type: image/png\nContent-Disposition: attachment\n\nPNG\n"
    "--=_b\nContent-Type: message/rfc822\n\nSubject: Inner\nContent-Type: text/plain; name=a.txt\n\nLost\n"
    "--=_b--\n"
)
QUOTED = f'{HEAD}Message-ID: <1@x> (mine)\nContent-Type: multipart/mixed; boundary="=_b"\n\n{PARTS}'.encode()
UNQUOTED = f"{HEAD}Content-Type: multipart/mixed; boundary==_b\n\n{PARTS}".encode()


@pytest.mark.parametrize(
    ("raw", "as_released"),
    [
        (QUOTED, "7a47013028749f13f6d868600d830a78c8b817fd00518f23d1308f5238156d27"),
        (UNQUOTED, "c1b4f2a0e745fce2bed4ebac44db9e38ee984f049ba8a5f633a4c0d3eb76c2f6"),
    ],
    ids=["quoted", "unquoted"],
)
def test_a_mail_that_was_misread_has_the_digest_that_the_release_gave_it(raw, as_released):
    assert mail.old_digests(raw) == [as_released]


def test_parts_that_only_the_old_parser_finds_are_limited_too():
    raw = b"Content-Type: message/delivery-status\n\n" + b"Action: failed\n\n" * 100_000
    assert mail.read(raw).attachments
    assert mail.old_digests(raw) == []


def test_the_present_digest_never_changes():
    assert mail.read(QUOTED).digest == "91987390965144d8afabafc433f3a2609cd7ec98bd4622baafe30d5581f2d6ef"


def test_a_mail_keeps_its_digest_through_a_server_that_rewrites_it():
    before, after = written("Gebühr"), written(Received="by another.example")
    after.set_content("Gebühr", cte="base64")
    assert mail.read(bytes(before)).digest == mail.read(bytes(after).replace(b"\n", b"\r\n")).digest


def test_mails_that_differ_only_in_their_customer_or_their_file_have_different_digests():
    def digest(customer, scan):
        message = written(Reply_To=customer)
        message.add_attachment(scan, maintype="application", subtype="pdf", filename="scan.pdf")
        return mail.read(bytes(message)).digest

    assert len({digest("a@x.example", b"1"), digest("b@x.example", b"1"), digest("a@x.example", b"2")}) == 3
