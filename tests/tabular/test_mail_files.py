"""Mailboxes, single mails and zips of them: a mail is an example."""

import gzip
from email.message import EmailMessage

import pytest

from classifier.columns import Column
from classifier.errors import Refusal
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


def maildir_of(folder):
    """A zip of the tickets, with a mail server's own files. `folder` spells a label's folder."""
    files = {"Maildir/dovecot.index": b"\0\1", "Maildir/subscriptions": "billing"}
    for n, (text, label) in enumerate(ROWS):
        place = f"Maildir/{folder.format(label)}"
        files[f"{place}/{['new', 'cur'][n < 4]}/170000000{n}.M1P2.host,S=99:2,S"] = mail_of(text).as_bytes()
        files[f"{place}/tmp/170000009{n}.M1P2.host"] = "From: half@example.org"
        files[f"{place}/dovecot-uidlist"] = "3 V1 N4"
        files[f"{place}/maildirfolder"] = ""
    return files


@pytest.mark.parametrize("folder", ["{}", ".{}", ".INBOX.{}", ".Support.{}"])
def test_a_maildirs_folders_are_the_labels_of_its_mails(folder):
    loaded = load(zipped(maildir_of(folder)))
    assert (sorted(examples(loaded)), loaded.notes) == (sorted(ROWS), "")


def test_a_maildirs_inbox_is_unlabelled_and_its_folders_names_are_decoded():
    places = ["cur", ".Ger&AOQ-te/cur", ".R&-D/new"]
    files = {f"{place}/1700000000.M1.host": mail_of("It broke").as_bytes() for place in places}
    assert {row.label for row in load(zipped(files)).rows} == {None, "Geräte", "R&D"}


def test_a_folder_of_texts_named_new_is_a_label():
    files = {"new/1700000000.a.txt": "fresh paint", "old/1700000001.a.txt": "rust"}
    assert examples(load(zipped(files))) == [["fresh paint", "new"], ["rust", "old"]]


@pytest.mark.parametrize("name", ["{}", "{}.msg"])
def test_mails_in_a_zip_are_known_by_their_content(name):
    files = {f"{label}/{name.format(n)}": mail_of(text).as_bytes() for n, (text, label) in enumerate(ROWS)}
    assert sorted(examples(load(zipped(files)))) == sorted(ROWS)


@pytest.mark.parametrize(
    ("tags", "label"),
    [
        ('Posteingang,Wichtig,Geöffnet,Kategorie: "Soziale Medien",Rechnung', "Rechnung"),
        ("Archivés,Envoyé,Facture", "Facture"),
        ("Recibidos,Abierto,Categoría Personal", None),
        ('Trash,Opened,"Bills, late"', "Bills, late"),
    ],
)
def test_gmails_own_labels_are_no_labels_in_other_languages_either(tags, label):
    assert examples(load(mbox_of(mail_of("It broke", X_Gmail_Labels=tags)))) == [["It broke", label]]


def test_a_keyword_may_be_a_word_that_gmail_uses_abroad():
    assert load(mbox_of(mail_of("It broke", Keywords="Wichtig"))).rows[0].label == "Wichtig"


OUTLOOK = b"\xd0\xcf\x11\xe0" + bytes(600)


@pytest.mark.parametrize(("content", "name"), [(OUTLOOK, "Question.MSG"), (b"!BDN" + bytes(600), "mail.pst")])
def test_outlooks_own_files_are_refused_with_advice_for_mail(content, name):
    with pytest.raises(Refusal, match=r"Save the mails as \.eml"):
        load(content, name)


def test_one_outlook_file_among_mails_is_a_bad_row_that_says_what_to_do():
    loaded = load(zipped({"a/1.eml": mail_of("fine").as_bytes(), "a/2.msg": OUTLOOK}))
    assert [row.reason for row in loaded.bad] == [
        "“a/2.msg” is in Outlook's own format; save it as an .eml file"
    ]
