"""What a colleague is sent, as a real mail server receives it."""

import email.policy
from email.message import EmailMessage

import pytest

from classifier.models import Delivery, Original, Submission
from classifier.services.delivery import destinations
from classifier.services.inbox import rules
from tests.services.delivery.conftest import correct
from tests.support.mail import smtp
from tests.support.mail.whole_mails import PDF, PICTURE_ID, PNG, plain, receive, rich

# Zendesk suspends a mail for any of these.
SUSPENDED_FOR = ["Auto-Submitted", "Precedence", "X-Auto-Response-Suppress", "X-Autoreply", "Delivered-To"]


@pytest.fixture
def deliver(model, desk, work, mail_server):
    desk(unsure=True)

    def deliver(raw):
        receive(model, raw)
        work()
        assert not Delivery.objects.exclude(problem="").values_list("problem")
        return mail_server.mails[-1]

    return deliver


def text_of(mail, kind="plain"):
    return mail.get_body([kind]).get_content().replace("\r\n", "\n")


def files_of(mail):
    return {part.get_filename(): part.get_payload(decode=True) for part in mail.walk() if part.get_filename()}


def reply_address(mail):
    return mail["Reply-To"].addresses[0].addr_spec


def test_a_delivery_is_the_customers_mail_under_one_line(deliver, mail_server):
    subject = "Déjà vu: " + "a long subject " * 10 + "ends"
    mail = deliver(rich(Subject=subject, Cc="bo@example.org", Precedence="list"))
    link = f"https://bayes.example.org{Submission.objects.get().get_absolute_url()}"
    assert mail["Subject"] == subject
    assert (mail["From"], mail["Reply-To"]) == (
        "Ann Lee via ClearBayes <bayes@example.org>",
        "Ann Lee <ann@example.org>",
    )
    assert (mail["Cc"], mail_server.recipients) == ("bo@example.org", [["desk@example.org"]])
    assert text_of(mail).startswith(f"Sorted as Positive. Correct it: {link}\n\nA great film.")
    html = text_of(mail, "html")
    assert html.index(link) < html.index('<a href="https://shop.example/order/7">here</a>')
    assert files_of(mail) == {"screen.png": PNG, "Rechnung März.pdf": PDF}
    [picture] = mail.get_body(["related"]).iter_attachments()
    assert dict(picture.raw_items())["Content-ID"] == f"<{PICTURE_ID}>"
    assert not [name for name in SUSPENDED_FOR if name in mail]
    assert not [part.defects for part in mail.walk() if part.defects]


def test_a_rules_phrase_stays_out_of_a_mail_that_the_customer_may_see(model, deliver):
    rules.add(model, ["solicitor"], "Legal", user=None)
    ours = text_of(deliver(plain("My solicitor will write."))).partition("\n\n")[0]
    assert ours.rpartition(" ")[0] == "Sorted as Legal. Correct it:"


def test_a_delivery_threads_with_the_customers_mail_and_with_its_correction(deliver, work, mail_server):
    long_id = f"<{'x' * 120}@outlook.example>"
    first = deliver(plain(Message_ID="<2@example.org>", References=f"<0@example.org> {long_id}"))
    raw_references = dict(first.raw_items())["References"].split()
    assert raw_references == ["<0@example.org>", long_id, "<2@example.org>"]
    assert first["In-Reply-To"] == "<2@example.org>"
    correct(Submission.objects.get(), "Negative")
    work()
    second = mail_server.mails[1]
    assert second["References"].split() == [*raw_references, first["Message-ID"]]
    assert (second["In-Reply-To"], second["Subject"]) == (first["Message-ID"], first["Subject"])
    assert len({first["Message-ID"], second["Message-ID"], "<2@example.org>"}) == 3


def test_a_later_mail_of_the_conversation_names_the_earlier_delivery(deliver):
    first = deliver(plain())
    later = deliver(plain(Message_ID="<2@example.org>", In_Reply_To="<1@example.org>"))
    assert later["References"].split() == ["<1@example.org>", first["Message-ID"], "<2@example.org>"]


def test_a_stand_down_threads_and_repeats_nothing_to_act_on(model, desk, work, mail_server):
    desk(labels=["Positive"])
    submission = receive(model, rich())
    work()
    correct(submission, "Negative")
    work()
    first, notice = mail_server.mails
    assert notice["References"].split() == ["<1@example.org>", first["Message-ID"]]
    assert (notice["Subject"], notice["Reply-To"], files_of(notice)) == ("Your film", None, {})
    assert "great" not in notice.get_content()


@pytest.mark.parametrize("words", ["A great film.", "A great film, très bon."])
def test_reply_reaches_the_customer_whose_mail_was_forwarded(deliver, words):
    forward = email.message_from_bytes(
        plain("See this.", From="bo@shop.example", Subject="Fwd: Your film", Message_ID="<f@shop.example>"),
        policy=email.policy.SMTP,
    )
    forward.add_attachment(email.message_from_bytes(rich(words), policy=email.policy.SMTP))
    mail = deliver(forward.as_bytes())
    assert reply_address(mail) == "ann@example.org"
    assert mail["References"].split() == ["<1@example.org>", "<f@shop.example>"]
    assert words in text_of(mail)
    assert files_of(mail)["Rechnung März.pdf"] == PDF
    assert [name for name in files_of(mail) if name.endswith(".eml")]


@pytest.mark.parametrize("takes_utf8", [True, False])
def test_an_address_that_is_not_ascii_is_answered_or_else_stated(model, settings, submit, work, takes_utf8):
    with smtp.MailServer(enable_SMTPUTF8=takes_utf8) as server:
        server.use_in(settings)
        destinations.add(model, kind="mail", address="desk@example.org")
        submit("great", sender="jörg@müller.example")
        work()
    [mail] = server.mails
    if takes_utf8:
        sent = dict(mail.raw_items())["Reply-To"].encode(errors="surrogateescape").decode()
        assert sent == "jörg@xn--mller-kva.example"
    else:
        assert mail["Reply-To"] is None
        assert "Reply to jörg@müller.example" in text_of(mail)


def test_a_mail_that_is_too_large_arrives_with_links_in_place_of_its_files(model, settings, work):
    with smtp.MailServer(data_size_limit=30_000) as server:
        server.use_in(settings)
        destinations.add(model, kind="mail", address="desk@example.org")
        heavy = receive(model, rich(picture=PNG + bytes(40_000)))
        receive(model, rich("great\n" * 9_000, Message_ID="<2@example.org>"))
        work()
    without_files, shortened = server.mails
    link = f"https://bayes.example.org{heavy.get_absolute_url()}attachments/1/"
    assert files_of(without_files) == {}
    assert f"Rechnung März.pdf: {link}" in text_of(without_files)
    assert f'<a href="{link}">' in text_of(without_files, "html")
    assert "The rest was too large to send" in shortened.get_content()
    assert set(Delivery.objects.values_list("state", flat=True)) == {"delivered"}


def test_a_mail_with_no_original_is_delivered_from_its_text(model, desk, work, mail_server):
    desk()
    receive(model, rich())
    Original.objects.all().delete()
    Submission.objects.update(attachments=None)
    work()
    [mail] = mail_server.mails
    assert (mail["Subject"], reply_address(mail)) == ("Your film", "ann@example.org")
    assert "A great film." in mail.get_content()


def test_webhooks_and_slack_get_links_to_the_attachments(model, hook, receiver, work):
    hook()
    destinations.add(model, kind="slack", address=f"{receiver.url}/slack")
    submission = receive(model, plain(files=[("a>|<!channel>.pdf", "application/pdf", PDF)]))
    work()
    signed, slack = receiver.taken
    url = f"https://bayes.example.org/api/v1/models/movies/submissions/{submission.pk}/attachments/0"
    assert signed.json["data"]["attachments"] == [
        {"name": "a>|<!channel>.pdf", "type": "application/pdf", "size": len(PDF), "url": url}
    ]
    page = f"https://bayes.example.org{submission.get_absolute_url()}"
    assert f"<{page}attachments/0/|Download a____channel_.pdf>" in slack.json["text"]


def bounce_of(delivered):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "gateway@desk.example", "Problem"
    mail.set_content(f"A great solicitor could not take this.\n\n{delivered.as_string()[:900]}")
    return mail.as_bytes()


def receipt_for(delivered, **headers):
    sent = {"From": "desk@example.org", "To": smtp.SENDER, "In_Reply_To": delivered["Message-ID"]}
    return plain("A great solicitor is away.", Message_ID="<r@example.org>", **(sent | headers))


@pytest.mark.parametrize(
    "echo_of",
    [bytes, bounce_of, receipt_for, lambda mail: receipt_for(mail, Auto_Submitted="auto-replied")],
    ids=["itself", "bounce", "receipt", "out of office"],
)
def test_what_a_delivery_draws_is_set_aside_whatever_rule_it_matches(model, deliver, mail_server, echo_of):
    rules.add(model, ["solicitor", "film"], "Legal", user=None)
    deliver(echo_of(deliver(plain())))
    assert len(mail_server.mails) == 1
    assert Submission.objects.latest("pk").tray == Submission.Tray.SET_ASIDE


def test_a_rules_forward_that_names_a_delivery_only_in_references_is_not_sent_on(deliver, mail_server):
    delivered = deliver(plain())
    deliver(
        plain(
            "A great film.",
            From="desk@example.org",
            Message_ID="<f@example.org>",
            References=delivered["Message-ID"],
        )
    )
    assert len(mail_server.mails) == 1


def test_a_customers_answer_that_names_a_delivery_is_no_echo(deliver, mail_server):
    deliver(receipt_for(deliver(plain()), From="ann@example.org"))
    assert len(mail_server.mails) == 2
