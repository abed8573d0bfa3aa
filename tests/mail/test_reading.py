import base64
import quopri
from email.message import EmailMessage

import pytest
from asn1crypto import cms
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


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-874", "cp874", "บัตรของฉันยังไม่มา"),
        ("iso-8859-8-i", "iso-8859-8", "הכרטיס שלי לא הגיע"),
        ("gb2312", "gbk", "訂單還沒有發貨"),
        ("ks_c_5601-1987", "cp949", "카드가 아직 도착하지 않았습니다"),
        ("iso-8859-1", "cp1252", "“It’s 20 €”"),
        ("iso-8859-1", "utf-8", "Gebühr für März"),
        ("us-ascii", "utf-8", "Gebühr für März"),
        ("utf-7", "utf-7", "Gebühr für März"),
        ("utf-8", "cp1252", "Die Gebühr für März wurde doppelt abgebucht."),
        ("us-ascii", "koi8-r", "Моя новая карта до сих пор не пришла."),
        ("", "iso-2022-jp", "カードが届きません"),
        ("punycode", "utf-8", "my card-is lost"),
    ],
)
def test_text_is_decoded_whatever_its_label_says(label, codec, text):
    spelled = text.encode(codec)
    word = f"=?{label or 'unknown-8bit'}?b?{base64.b64encode(spelled).decode()}?="
    found = mail.read(f'Subject: {word}\nContent-Type: text/plain; charset="{label}"\n\n'.encode() + spelled)
    assert (found.subject, found.body) == (text, text)


def test_a_subject_that_is_not_encoded_is_in_the_encoding_of_the_text():
    raw = "Subject: Карта\nContent-Type: text/plain; charset=koi8-r\n\nГде она?".encode("koi8-r")
    assert mail.read(raw).text == "Карта\n\nГде она?"


def test_a_stray_byte_garbles_only_itself():
    assert mail.read("Subject: x\n\nGebühr für März".encode() + b"\xc3").body == "Gebühr für März\ufffd"


def test_html_may_name_its_own_encoding():
    raw = 'Content-Type: text/html\n\n<meta charset="iso-8859-2"><p>Błąd</p>'.encode("iso-8859-2")
    assert mail.read(raw).body == "Błąd"


NOTICE = " ".join(f"notice{number}" for number in range(60))


@pytest.mark.parametrize(
    ("plain", "rich", "expected"),
    [
        ("My card is *lost*", "My card is <b>lost</b>", "My card is *lost*"),
        ("", "Rich &amp; <b>bold</b>", "Rich & bold"),
        ("Bitte HTML einschalten, um diese Nachricht zu lesen.", "My card is lost", "My card is lost"),
        (f"See the HTML. {NOTICE}", f"My card is lost. {NOTICE}", f"My card is lost. {NOTICE}"),
        ("My card is", "My card is lost or stolen", "My card is lost or stolen"),
        ("My card is lost", "", "My card is lost"),
        (f"My card is lost. {NOTICE}", "Sent by Acme", f"My card is lost. {NOTICE}\n\nSent by Acme"),
    ],
)
def test_of_two_forms_the_one_with_the_message_is_read(plain, rich, expected):
    message = written(plain)
    message.add_alternative(f"<style>p {{}}</style><p>{rich}</p>", subtype="html")
    assert mail.read(bytes(message)).body == expected


def of_parts(*parts, content_type="multipart/mixed"):
    body = "".join(f"------=_Part_1\n{part}\n" for part in parts)
    return f"Content-Type: {content_type}; boundary=----=_Part_1\n\n{body}------=_Part_1--\n".encode()


@pytest.mark.parametrize(
    ("parts", "body", "names"),
    [
        (["Content-Type: text/html; name=body.html\n\n<p>Lost</p>", "\nFooter"], "Lost\n\nFooter", []),
        (["\n", "Content-Disposition: attachment; filename=body.txt\n\nLost"], "Lost", ["body.txt"]),
        (["\nLost", "Content-Type: text/plain; name=log.txt\n\nError"], "Lost", ["log.txt"]),
        (
            ["\nLost", "Content-Disposition: attachment; filename=ATT01.txt\n\nit"],
            "Lost\n\nit",
            ["ATT01.txt"],
        ),
        (["\nLost", "Content-Type: image/png; name*=a; name*0=a\n\nPNG"], "Lost", ["Unnamed.png"]),
        (["\nLost", "Content-Type: application/pdf\n\n%PDF"], "Lost", ["Unnamed.pdf"]),
        (["\nLost", 'Content-Type: image/png; name="à.png"\n\nPNG'], "Lost", ["à.png"]),
    ],
)
def test_the_message_is_told_from_its_files(parts, body, names):
    found = mail.read(of_parts(*parts))
    assert (found.body, [file.name for file in found.attachments]) == (body, names)


def test_the_html_holds_the_plain_parts_too_and_finds_its_pictures():
    picture = "Content-Type: image/png\nContent-ID: <shot@x>\n\nPNG"
    found = mail.read(of_parts("\n1 < 2", 'Content-Type: text/html\n\n<img src="cid:shot@x">', picture))
    assert "1 &lt; 2" in found.html
    assert '<img src="cid:shot@x">' in found.html
    assert found.attachments == (mail.Attachment("Unnamed.png", "image/png", b"PNG", "shot@x", True),)


@pytest.mark.parametrize(("delsp", "joined"), [("yes", "Rückerstattung"), ("no", "Rück erstattung")])
def test_flowed_lines_are_joined(delsp, joined):
    body = "Rück \nerstattung\n From me \n> Rück \n> erstattung\n-- \nAnn"
    found = mail.read(f"Content-Type: text/plain; format=flowed; delsp={delsp}\n\n{body}".encode())
    assert [line.rstrip() for line in found.body.split("\n")] == [
        joined,
        "From me",
        f"> {joined}",
        "--",
        "Ann",
    ]


def test_plain_text_keeps_the_tags_that_it_shows():
    text = 'The snippet <script src="pay.js"> inside <div></div> gives a blank page.'
    assert mail.read(bytes(written(text))).body == text


def wrapped_in(content_info):
    head = b"Subject: x\nContent-Type: application/pkcs7-mime; name=smime.p7m\n"
    return head + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(content_info)


def test_a_signed_mail_is_unwrapped_and_one_that_cannot_be_is_kept_as_a_file():
    inner = of_parts("\nMy card is lost.", "Content-Type: application/pdf; name=a.pdf\n\n%PDF")
    signed = {
        "version": "v1",
        "digest_algorithms": [],
        "encap_content_info": {"content_type": "data", "content": inner},
        "signer_infos": [],
    }
    whole = cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()
    found, damaged = mail.read(wrapped_in(whole)), mail.read(wrapped_in(whole[:40]))
    assert (found.body, [file.content for file in found.attachments]) == ("My card is lost.", [b"%PDF"])
    assert [file.name for file in damaged.attachments] == ["smime.p7m"]


@pytest.mark.parametrize("content_type", ["message/rfc822", "application/octet-stream; name=Help.eml"])
def test_an_attached_mail_keeps_its_bytes_and_gives_its_files(content_type):
    inner = written("I was charged twice.", Subject="Help")
    inner.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="a.pdf")
    spelled = base64.encodebytes(bytes(inner)).decode()
    found = mail.read(
        of_parts(f"Content-Type: {content_type}\nContent-Transfer-Encoding: base64\n\n{spelled}")
    )
    assert [(file.name, file.content, file.is_from_forward) for file in found.attachments] == [
        ("Help.eml", bytes(inner), False),
        ("a.pdf", b"%PDF", True),
    ]
    assert found.body.endswith("I was charged twice.")


def test_a_long_thread_keeps_all_its_references():
    ids = tuple(f"<{number}@{'x' * 50}.example>" for number in range(100))
    raw = f"Subject: x\nIn-Reply-To: {ids[-1]} (Ann's mail)\nReferences: " + "\n ".join(ids) + "\n\nHello"
    found = mail.read(raw.encode())
    assert (found.in_reply_to, found.references) == (ids[-1], ids)


def test_a_mail_of_exactly_the_most_parts_is_read():
    assert mail.read(of_parts(*["\nword"] * 1_000)).body.count("word") == 1_000


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: of_parts(*["\nword"] * 1_001), "more than 1,000 parts"),
        (lambda: of_parts(*["\nx"] * 330_000), "more than 1,000 parts"),
        (lambda: b"Cc: ann@example.org\n" * 50_000 + b"\nHello", "of headers"),
        (lambda: of_parts(*["Cc: " + "a@b.example, " * 10_000 + "\n\nx"] * 9), "of headers"),
        (lambda: b"Subject: x\n" + b"\n" * 2_000_000, "lines"),
        (lambda: b"Content-Type: message/rfc822\n\n" * 500 + b"Hello", "deep"),
    ],
)
def test_a_mail_past_a_limit_is_refused(make, message):
    with pytest.raises(Refusal, match=message):
        mail.read(make())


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
    "headers",
    [
        {"Auto_Submitted": "auto-replied (vacation)"},
        {"Precedence": "auto_reply"},
        {"X_Autoreply": "yes"},
        {"Return_Path": "<>"},
        {"From": "MAILER-DAEMON@example.org"},
        {"From": "postmaster@example.org", "Subject": "Undeliverable: Your card"},
        {"From": "postmaster@example.org", "body": "Remote server returned 550 5.1.1 User unknown"},
        {"Subject": "Automatic reply: Your card"},
        {"Subject": "[EXTERNAL] Automatische Antwort: Ihre Karte"},
        {"Subject": "[Auto-Reply] Your card"},
        {"Subject": "FW: Automatic reply: Your card", "Auto_Submitted": "auto-generated"},
        {"Subject": "Out of office Re: Your card", "In_Reply_To": "<1@example.org>"},
    ],
)
def test_a_programs_answer_is_a_robots(headers):
    assert mail.read(bytes(written(**headers))).is_automatic


@pytest.mark.parametrize(
    "headers",
    [
        {"Auto_Submitted": "no"},
        {"Auto_Submitted": "auto-generated", "X_Auto_Response_Suppress": "All"},
        {"Precedence": "bulk"},
        {"Precedence": "list"},
        {"From": "postmaster@example.org"},
        {"Subject": "Undeliverable: my parcel"},
        {"Subject": "Re: Automatic reply: Your card", "In_Reply_To": "<1@example.org>"},
        {"Subject": "Automatic reply does not work"},
        {"Subject": "Out of office hours"},
    ],
)
def test_a_real_message_is_no_robots_whatever_sent_it(headers):
    assert not mail.read(bytes(written(**headers))).is_automatic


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
