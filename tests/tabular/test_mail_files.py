"""Mailboxes, single mails and zips of them: a mail is an example."""

import gzip
from email.message import EmailMessage

import pytest

from classifier.columns import Column
from tests.tabular.files import load, zipped
from tests.tabular.tickets import LABELS, ROWS, TEXTS, examples


def mail_of(text, **headers):
    message = EmailMessage()
    for name, value in {"From": "Ann <ann@example.org>", "Date": "4 Mar 2024 10:00 +0000", **headers}.items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    return message


def mbox_of(*messages):
    return b"".join(b"From - Mon Mar  4 10:00:00 2024\n" + each.as_bytes() + b"\n" for each in messages)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: data.replace(b"\n", b"\r\n")])
def test_a_mailbox_gives_an_example_for_each_mail(pack):
    first = mail_of(
        "Déjà payé.\n\nFrom now on, no.\n>From me", Subject="Bill", X_Gmail_Labels="Inbox,billing"
    )
    first.add_attachment(b"\0" * 100, maintype="image", subtype="png", filename="a.png")
    loaded = load(pack(mbox_of(first, mail_of("It broke"))))
    assert loaded.kinds == {"text": "text", "from": "ignore", "date": "date"}
    assert examples(loaded) == [
        ["Bill\n\nDéjà payé.\n\nFrom now on, no.\nFrom me", "billing"],
        ["It broke", None],
    ]


def test_rows_that_start_like_a_mails_headers_are_rows():
    content = "Re: my bill,billing\r\n" * 100 + "it broke again,bug\r\nand again,bug\r\n"
    assert len(load(content).rows) == 102


def test_a_single_mail_is_one_example():
    assert examples(load(mail_of("one, two\nthree, four").as_bytes())) == [["one, two\nthree, four", None]]


@pytest.mark.parametrize(
    "files",
    [
        {f"{label}/{n}.EML": mail_of(text).as_bytes() for n, (text, label) in enumerate(ROWS)},
        {f"Mail/{name}.mbox": mbox_of(*map(mail_of, TEXTS[n::2])) for n, name in enumerate(LABELS[:2])},
        {f"{name}.mbox/mbox": mbox_of(*map(mail_of, TEXTS[n::2])) for n, name in enumerate(LABELS[:2])},
    ],
    ids=["eml", "mailboxes", "apple"],
)
def test_a_zip_of_mails_is_labelled_by_folder_and_fits_a_dataset(files):
    assert sorted(examples(load(zipped(files)))) == sorted(ROWS)
    fitted = load(zipped(files), expected=(Column("message", "text"),), expected_label="team").layout
    assert (fitted.columns[0].name, fitted.label) == ("message", "team")


def test_a_file_among_mails_that_is_none_is_a_bad_row():
    loaded = load(zipped({"a/1.eml": mail_of("fine").as_bytes(), "a/2.eml": "just some words"}))
    assert [row.line for row in loaded.bad if "not a mail" in row.reason] == [2]


@pytest.mark.parametrize("ending", [b"\r", b"\r\n"])
def test_any_line_ending_gives_the_same_mails(ending):
    mail = mail_of("one\ntwo", Subject="Bill")
    single = mail.as_bytes().replace(b"\n", ending)
    mailbox = mbox_of(mail, mail).replace(b"\n", ending)
    for content, count in [(single, 1), (zipped({"a/1.eml": single}), 1), (mailbox, 2)]:
        assert [text for text, _ in examples(load(content))] == ["Bill\n\none\ntwo"] * count


def test_a_nul_is_dropped_from_a_mail_as_from_any_file():
    assert examples(load(b"From: ann@example.org\nSubject: Bill\n\ntotal\0\n")) == [["Bill\n\ntotal", None]]


def test_an_empty_mail_is_a_bad_row_and_an_empty_mailbox_is_none():
    loaded = load(zipped({"a/1.eml": mail_of("fine").as_bytes(), "a/2.eml": "", "b/old.mbox": ""}))
    assert [row.reason for row in loaded.bad] == ["“a/2.eml” is empty"]
