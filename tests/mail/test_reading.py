import base64
import quopri
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier import mail
from classifier.errors import Refusal


def written(body="My card is lost.", **headers):
    message = EmailMessage()
    for name, value in {"From": "Zoë Abbott <zoe@example.org>", "Subject": "Carte égarée", **headers}.items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    return message


def test_a_mail_gives_its_sender_subject_and_text():
    found = mail.read(bytes(written(Message_ID="<1@example.org>")))
    assert (found.sender_name, found.sender_address) == ("Zoë Abbott", "zoe@example.org")
    assert (found.reply_to, found.message_id) == ("zoe@example.org", "<1@example.org>")
    assert found.text == "Carte égarée\n\nMy card is lost."
    assert not found.is_automatic


def test_a_reply_goes_to_the_reply_address():
    assert mail.read(bytes(written(Reply_To="Home <home@example.org>"))).reply_to == "home@example.org"


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1", "windows-1252", "utf-16"])
@pytest.mark.parametrize("transfer", ["base64", "quoted-printable"])
def test_the_declared_encoding_is_read(charset, transfer):
    headers = f"Subject: x\r\nContent-Type: text/plain; charset={charset}\r\n"
    headers += f"Content-Transfer-Encoding: {transfer}\r\n\r\n"
    body = "Gebühr".encode(charset)
    spelled = base64.b64encode(body) if transfer == "base64" else quopri.encodestring(body)
    assert mail.read(headers.encode() + spelled).body == "Gebühr"


@pytest.mark.parametrize("transfer", ["base64 ", "BASE64\t", "\r\n base64"])
def test_space_around_the_transfer_encoding_does_not_leave_the_body_encoded(transfer):
    headers = f"Subject: x\r\nContent-Transfer-Encoding: {transfer}\r\n\r\n"
    assert mail.read(headers.encode() + base64.b64encode(b"My card is lost.")).body == "My card is lost."


@pytest.mark.parametrize("header", ["", "Content-Type: text/plain; charset=unknown-8bit\n"])
def test_a_mail_with_no_usable_encoding_is_read_as_utf8(header):
    found = mail.read(f"Subject: Gebühr\n{header}\nGebühr".encode())
    assert (found.subject, found.body) == ("Gebühr", "Gebühr")


@pytest.mark.parametrize(("plain", "expected"), [("Plain words", "Plain words"), ("", "Rich & bold")])
def test_of_two_forms_the_plain_one_is_read_unless_it_is_empty(plain, expected):
    message = written(plain)
    message.add_alternative("<style>p {}</style><p>Rich &amp; <b>bold</b></p>", subtype="html")
    assert mail.read(bytes(message)).body == expected


def test_attachments_are_named_and_not_read():
    message = written()
    message.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="relevé.pdf")
    message.add_attachment("secret words", filename="notes.txt")
    found = mail.read(bytes(message))
    assert [file.name for file in found.attachments] == ["relevé.pdf", "notes.txt"]
    assert (found.attachments[0].content, found.body) == (b"%PDF", "My card is lost.")


def test_a_mail_forwarded_as_an_attachment_is_part_of_the_message():
    message = written("For you.")
    message.add_attachment(written("I was charged twice.", Subject="Double charge"))
    assert mail.cut(mail.read(bytes(message)).body).message.split("\n\n") == [
        "For you.",
        "Double charge",
        "I was charged twice.",
    ]


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Auto_Submitted": "auto-replied"}, True),
        ({"Auto_Submitted": "no"}, False),
        ({"Precedence": "auto_reply"}, True),
        ({"Precedence": "list"}, False),
        ({"X_Autoreply": "yes"}, True),
        ({"Return_Path": "<>"}, True),
        ({"From": "MAILER-DAEMON@example.org"}, True),
    ],
)
def test_automatic_mail_is_told_from_a_persons(headers, expected):
    assert mail.read(bytes(written(**headers))).is_automatic is expected


@pytest.mark.parametrize("header", ['From: "', "From: a@", "Message-ID: <", "To: :;@", "Date: soon"])
def test_a_malformed_header_loses_no_text(header):
    assert mail.read(f"{header}\nSubject: Help\n\nMy card".encode()).text == "Help\n\nMy card"


@pytest.mark.parametrize("raw", [b"", b"just some words", b"\x89PNG\r\n\x1a\n"])
def test_what_is_no_mail_is_refused(raw):
    with pytest.raises(Refusal, match="not a mail"):
        mail.read(raw)


@given(st.data())
def test_a_damaged_mail_is_refused_or_gives_text_that_can_be_stored(data):
    message = written()
    message.add_alternative("<p>Rich</p>", subtype="html")
    message.set_boundary("parting")
    raw = bytearray(bytes(message))
    for _ in range(5):
        raw[data.draw(st.integers(0, len(raw) - 1))] = data.draw(st.integers(0, 255))
    try:
        found = mail.read(bytes(raw))
    except Refusal as refusal:
        message = str(refusal)
    else:
        message = found.text + found.sender_name + found.reply_to
        message += "".join(file.name for file in found.attachments)
    assert b"\0" not in message.encode()
