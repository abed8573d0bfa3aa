"""A customer's mail with HTML, a pasted picture and a PDF."""

import struct
import zlib
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

from django.conf import settings

from classifier.services.inbox import receiving

PDF = b"%PDF-1.4\n" + bytes(range(256))
PICTURE_ID = "a-very-long-id-" * 8 + "@example.org"


def png(width=2, height=2):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + bytes([40, 90 + y % 120, 200]) * width for y in range(height))
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


PNG = png()


def plain(text="A great film.", files=(), **headers):
    """`files` holds (name, type, bytes). In a header's name, _ stands for -."""
    return _finished(_begun(text, headers), files)


def rich(text="A great film.", picture=PNG, **headers):
    mail = _begun(text, headers)
    html = f'<p>{text} See <a href="https://shop.example/order/7">here</a>.</p><img src="cid:{PICTURE_ID}">'
    mail.add_alternative(html, subtype="html")
    page = mail.get_body()
    page.add_related(
        picture, "image", "png", cid=f"<{PICTURE_ID}>", filename="screen.png", disposition="inline"
    )
    return _finished(mail, [("Rechnung März.pdf", "application/pdf", PDF)])


def receive(model, raw):
    return receiving.receive_mail(model, raw, source="api").submission


def stored_originals():
    return sorted(Path(settings.MEDIA_ROOT).glob("original-*"))


def _begun(text, headers):
    mail = EmailMessage(SMTP.clone(max_line_length=998))
    usual = {"From": "Ann Lee <ann@example.org>", "Subject": "Your film", "Message_ID": "<1@example.org>"}
    for name, value in (usual | headers).items():
        mail[name.replace("_", "-")] = value
    mail.set_content(text)
    return mail


def _finished(mail, files):
    for name, kind, content in files:
        mail.add_attachment(content, *kind.split("/"), filename=name)
    return mail.as_bytes()
