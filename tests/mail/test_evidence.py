"""What the headers prove stays with the text, wherever that goes."""

import pytest

from classifier import mail
from classifier.mail import evidence, old_rules
from tests.support.mail.mail_styles import LANGUAGES, headers

OWN = "The card has not come."
EARLIER = "The refund was sent."
OUTLOOK = f"{headers(LANGUAGES['English'])}\n\n{EARLIER}"
DANISH = "Fra: Help <help@example.org>\nSendt: 3. juni 2024 10:02\nTil: Ann\nEmne: Kort"
TURKISH = "Kimden: Help <help@example.org>\nGönderildi: 3 Haziran 2024 10:02\nKime: Ann\nKonu: Kart"
UNQUOTED = [
    OUTLOOK,
    f"-----Original Message-----\n{OUTLOOK}",
    f"{DANISH}\n\n{EARLIER}",
    f"Help <help@example.org> wrote:\n{EARLIER}",
    f"---- On Mon, 03 Jun 2024 10:02:04 +0000 Help <help@example.org> wrote ----\n\n{EARLIER}",
]
REPLY = "In-Reply-To: <a@example.org>"
with_and_without_subject = pytest.mark.parametrize("with_subject", [True, False])


def stored(headers, body, with_subject):
    return evidence.text_to_store(mail.read(f"{headers}\n\n{body}".encode()), with_subject=with_subject)


@with_and_without_subject
@pytest.mark.parametrize("proof", ["Subject: [EXT] SV: Card", f"Subject: Card\n{REPLY}"])
@pytest.mark.parametrize("quote", [*UNQUOTED, f"{TURKISH}\n\n{EARLIER}", f"> {EARLIER}"])
def test_a_replys_quote_is_cut_for_certain(quote, proof, with_subject):
    text = stored(proof, f"{OWN}\n\n{quote}", with_subject)
    found = mail.cut(text)
    assert found.message.endswith(OWN)
    assert not found.guesses
    assert EARLIER in text


@with_and_without_subject
@pytest.mark.parametrize("proof", ["Subject: Card", f"Subject: EXTERNAL: FW: RE: Card\n{REPLY}"])
@pytest.mark.parametrize("earlier", UNQUOTED)
def test_an_earlier_mail_in_a_forward_or_a_new_mail_is_read(earlier, proof, with_subject):
    read = mail.cut(stored(proof, f"{OWN}\n\n{earlier}", with_subject)).message
    assert OWN in read
    assert EARLIER in read


@with_and_without_subject
@pytest.mark.parametrize(
    "body",
    [OUTLOOK, f"Replies inline.\n\n{OUTLOOK}", f"Here you are.\n\n{OUTLOOK}\n[AE] It never came."],
)
def test_a_reply_whose_words_are_in_the_earlier_mail_keeps_it(body, with_subject):
    assert EARLIER in mail.cut(stored(f"Subject: Card\n{REPLY}", body, with_subject)).message


def test_a_text_that_speaks_for_itself_is_stored_as_it_came():
    body = f"{OWN}\n\n{OUTLOOK}"
    assert stored(f"Subject: Re: Card\n{REPLY}", body, True) == f"Re: Card\n\n{body}"


@pytest.mark.parametrize("quote", [OUTLOOK, f"> {EARLIER}"])
def test_an_older_version_understands_the_marks_too(quote):
    assert old_rules.cut(stored(REPLY + "\nSubject: Card", f"{OWN}\n\n{quote}", False)).message == OWN


def test_only_a_certain_quote_is_folded_and_the_signature_stays_in_view():
    own = f"{OWN}\n\nThanks,\nAnn"
    body = f"{own}\n\n{OUTLOOK}"
    assert evidence.split_quote(body, is_reply=True) == (own, OUTLOOK)
    assert evidence.split_quote(body, is_reply=False) == (body, "")
