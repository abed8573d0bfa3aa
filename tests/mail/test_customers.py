"""Whom a reply reaches."""

import pytest

from classifier import mail
from tests.mail.test_reading import written

DESK = "help@bank.example"
COLLEAGUE = "Pia <pia@bank.example>"
TOMAS = "tomas@example.net"
FORWARDS = [
    f"________\nFrom: Tomas Ferrel <{TOMAS}>\nSent: Monday\nTo: Pia\nSubject: Help\n\nMy card is lost.",
    f"-----Original Message-----\nFrom: Ferrel, Tomas [mailto:{TOMAS}]\nSubject: Help\n\nMy card is lost.",
    f"Von: Tomas <{TOMAS}<mailto:{TOMAS}>>\nGesendet: Montag\nBetreff: Help\n\nMy card is lost.",
    f"---------- Forwarded message ---------\nFrom: Tomas Ferrel <\n{TOMAS}>\nSubject: Help\n\nLost.",
    f"Begin forwarded message:\n\n> From: Site <www@site.example>\n> Reply-To: {TOMAS}\n>\n> Lost.",
]


def reply_to(body="My card is lost.", **headers):
    return mail.read(bytes(written(body, **{"To": DESK, **headers}))).reply_to


@pytest.mark.parametrize(
    ("header", "name", "address"),
    [
        ("Ann [Shop] <ann@example.org>", "Ann [Shop]", "ann@example.org"),
        ("Lee, Ann <ann@example.org>", "Lee, Ann", "ann@example.org"),
        ("ann@home.example <ann@example.org>", "ann@home.example", "ann@example.org"),
        ('"Ann \\"A\\" <x@y.example>" <ann@example.org>', 'Ann "A" <x@y.example>', "ann@example.org"),
        ("=?utf-8?q?x=40y.example=2C?= <ann@example.org>", "x@y.example,", "ann@example.org"),
        ("=?utf-8?q?Ann_=3Cann=40example.org=3E?=", "Ann", "ann@example.org"),
        ('"Ann <ann@example.org>', "Ann", "ann@example.org"),
        ("ann@example.org (Ann)", "Ann", "ann@example.org"),
        ("Jörg <jörg@müller.example>", "Jörg", "jörg@müller.example"),
    ],
)
def test_the_sender_is_found_however_the_header_is_written(header, name, address):
    found = mail.read(f"From: {header}\n\nHello".encode())
    assert (found.sender_name, found.sender_address, found.reply_to) == (name.strip(","), address, address)


def test_all_who_were_copied_are_kept():
    raw = (
        b'Subject: x\nCc: "Lee, Bo" <bo@x.example>; cy@x.example\nCc: Team: di@x.example, cy@x.example;\n\nHi'
    )
    assert mail.read(raw).cc == ("bo@x.example", "cy@x.example", "di@x.example")


@pytest.mark.parametrize(
    "headers",
    [
        {"From": TOMAS, "Reply_To": "all@lists.example", "List_Post": "<mailto:all@lists.example>"},
        {"From": TOMAS, "Reply_To": "all@lists.example", "Cc": "all@lists.example", "List_Id": "<all>"},
        {"From": TOMAS, "Reply_To": DESK},
        {"From": DESK, "Reply_To": f"{DESK}, {TOMAS}", "List_Id": "<help>"},
        {"From": f"Tomas via Help <{DESK}>", "X_Original_Sender": TOMAS, "List_Id": "<help>"},
    ],
)
def test_a_reply_goes_to_the_writer_and_not_to_their_list(headers):
    assert reply_to(**headers) == TOMAS


@pytest.mark.parametrize("forward", FORWARDS)
@pytest.mark.parametrize("forwarder", [COLLEAGUE, "pia@branch.example"])
def test_a_reply_to_a_forward_goes_to_who_wrote_it(forwarder, forward):
    assert (
        reply_to(f"Can one of you take this?\n\n{forward}", From=forwarder, Subject="[EXT] FW: Help") == TOMAS
    )


def test_a_reply_passes_over_each_colleague_in_a_chain_of_forwards():
    body = f"From: Bo <bo@mail.bank.example>\nSubject: FW: Help\n\nI cannot help.\n\n{FORWARDS[0]}"
    assert reply_to(body, From=COLLEAGUE, Subject="FW: Help") == TOMAS


def test_a_reply_to_an_attached_mail_goes_to_who_wrote_it():
    message = written("For you.", From=COLLEAGUE, To=DESK)
    message.add_attachment(written(From=TOMAS, To=COLLEAGUE))
    assert mail.read(bytes(message)).reply_to == TOMAS


@pytest.mark.parametrize(
    ("sender", "subject", "note", "first_writer"),
    [
        ("ann@example.org", "Fwd: Help", "I got this, and my card is blocked.", TOMAS),
        ("ann@gmail.com", "Fwd: Help", "", TOMAS),
        ("ann@example.org", "Fwd: Help", "", "orders@shop.example"),
        ("ann@example.org", "Fwd: Help", "Any news?", "pia@bank.example"),
        ("pia@bank.example", "FW: Help", "Is this phishing?", TOMAS),
        ("pia@bank.example", "RE: Help", "Done.", TOMAS),
    ],
)
def test_someone_who_forwards_a_matter_of_their_own_gets_the_reply(sender, subject, note, first_writer):
    body = f"{note}\n\n{FORWARDS[0].replace(TOMAS, first_writer)}"
    assert reply_to(body, From=sender, Subject=subject) == sender


@pytest.mark.parametrize("sender", ["www@bank.example", DESK, "no-reply@forms.example"])
@pytest.mark.parametrize(
    "field", [f"From: Tomas <{TOMAS}>", f"Your e-mail address: {TOMAS}", f"Email\n{TOMAS}", f"E-Mail {TOMAS}"]
)
def test_a_reply_to_a_forms_mail_goes_to_who_filled_it_in(sender, field):
    assert reply_to(f"Name: Tomas\n{field}\nMessage: Ask bo@example.org.", From=sender) == TOMAS


def test_an_address_in_a_customers_text_does_not_take_the_reply():
    assert reply_to(f"Please add my son.\nEmail: {TOMAS}", From="ann@example.org") == "ann@example.org"
