"""A whole conversation from a real mailbox to a colleague, through a restart, and then erased."""

import random
import re

import pytest

from tests.promises.test_messages_arrive import SET_UP
from tests.support.mail import dovecot, smtp
from tests.support.servers import wait_for
from tests.support.sites import Site
from tests.support.visitors import Visitor

pytestmark = pytest.mark.slow

ANN = "Ann Quill <ann@example.org>"
SUBJECT = "Charged twice"
WORDS = [
    "My invoice is wrong, and I enclose it.",
    "Here is a screenshot of the parcel page.",
    "See the courier's mail about the parcel.",
    "Yes, and my password still works.",
    "Thanks ever so much!",
]
PDF = b"%PDF-1.4\n" + random.Random(1).randbytes(50_000)
SCREENSHOT = b"\x89PNG\r\n\x1a\n" + random.Random(2).randbytes(20_000)
FORWARDED = "Your box was left with a neighbour."
OWED = "print(Delivery.objects.exclude(state='delivered').count())"


def written(number, *earlier):
    headers = {"In_Reply_To": earlier[-1], "References": " ".join(earlier)} if earlier else {}
    subject = f"Re: {SUBJECT}" if earlier else SUBJECT
    return dovecot.mail(WORDS[number], subject, ANN, Message_ID=ann(number), **headers)


def ann(number):
    return f"<{number}@quill.example>"


def first_three():
    with_pdf, with_screenshot, with_forward = written(0), written(1, ann(0)), written(2, ann(0), ann(1))
    with_pdf.add_attachment(PDF, "application", "pdf", filename="invoice.pdf")
    with_screenshot.add_alternative(f'<p>{WORDS[1]}</p><img src="cid:shot@quill.example">', subtype="html")
    with_screenshot.get_body(["html"]).add_related(SCREENSHOT, "image", "png", cid="<shot@quill.example>")
    with_forward.add_attachment(dovecot.mail(FORWARDED, "Your parcel", "Courier <news@courier.example>"))
    return with_pdf, with_screenshot, with_forward


def content_of(mail, content_type):
    [part] = [each for each in mail.walk() if each.get_content_type() == content_type]
    return part.get_content()


def start(site):
    site.start("worker", "--lane", "quick")
    site.serve("--workers", 0)


def connect(visitor, model, imap, mailbox):
    """Connect the mailbox and a colleague for each label, and give the address of the mailbox's Test."""
    for label in ("Billing", "Delivery", "Account"):
        destination = {"kind": "mail", "address": f"{label.lower()}@example.org", "labels": [label]}
        assert visitor.api("POST", "/models/desk/destinations", destination).status_code == 201
    account = {"host": "127.0.0.1", "port": imap.port, "folder": "INBOX", "username": mailbox.name}
    page = visitor.post(f"/models/{model}/connect/mailboxes/", account | {"password": dovecot.PASSWORD})
    return re.search(r'action="([^"]+/mailboxes/[^"]+/test/)"', page.text)[1]


def files_with_a_trace(site):
    traces = [each.encode() for each in [*WORDS, FORWARDED, "ann@example.org", "quill.example"]]
    files = [each for each in site.folder.rglob("*") if each.is_file()]
    return [each.name for each in files if any(trace in each.read_bytes() for trace in traces)]


@pytest.fixture
def imap():
    server = dovecot.Dovecot()
    try:
        server.start()
        yield server
    finally:
        server.close()


def test_five_mails_reach_one_colleague_whole_once_and_threaded_and_an_erasure_leaves_no_file(imap, tmp_path):
    settings = {"CLEARBAYES_PRIVATE_HOSTS": "127.0.0.1", "CLEARBAYES_JOB_TIMEOUT": "5"}
    with smtp.MailServer("smtp+tls") as server, Site(tmp_path, **server.environment, **settings) as site:
        model, _, token = site.python(SET_UP).split()
        start(site)
        ada = Visitor(site.address, token).sign_in("ada")
        mailbox = imap.new_user()
        check_now = connect(ada, model, imap, mailbox)
        mailbox.receive(*first_three())
        ada.post(check_now)
        wait_for(lambda: len(server.mails) >= 3 and site.python(OWED).strip() == "0", "three deliveries")

        for process in site.processes:
            process.kill()
            process.wait()
        # The colleague answered a delivery. The customer's program names only that and the answer.
        mailbox.receive(
            written(3, server.mails[2]["Message-ID"], "<answer@desk.example>"), written(4, ann(3))
        )
        start(site)
        ada = Visitor(site.address, token).sign_in("ada")
        ada.post(check_now)
        wait_for(lambda: len(server.mails) >= 5 and site.python(OWED).strip() == "0", "five deliveries")

        mails = server.mails
        assert [(mail["To"], mail["Reply-To"]) for mail in mails] == [("billing@example.org", ANN)] * 5
        for mail, words in zip(mails, WORDS, strict=True):
            assert mail["Subject"].removeprefix("Re: ") == SUBJECT
            assert words in mail.get_body(["plain"]).get_content()
        assert content_of(mails[0], "application/pdf") == PDF
        assert content_of(mails[1], "image/png") == SCREENSHOT
        assert FORWARDED in content_of(mails[2], "message/rfc822").get_content()
        assert [mail["In-Reply-To"] for mail in mails] == [ann(number) for number in range(5)]
        assert all(mails[0]["Message-ID"] in mail["References"] for mail in mails[1:])

        stored = ada.api("GET", "/models/desk/submissions").json()["items"]
        assert [(each["conversation"], each["label"]) for each in stored] == [
            (stored[0]["conversation"], "Billing")
        ] * 5
        assert "5 messages" in ada.get(f"/models/{model}/inbox/").text
        assert len(list(site.folder.rglob("original-*"))) == 5
        assert files_with_a_trace(site)

        site.run("erase", "ann@example.org", "--yes")
        assert ada.api("GET", "/models/desk/submissions").json()["items"] == []
        assert list(site.folder.rglob("original-*")) == []
        assert files_with_a_trace(site) == []
        assert site.python("print(Conversation.objects.count(), MailId.objects.count())").split() == [
            "0",
            "0",
        ]
        assert len(server.mails) == 5
