import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier import mail
from classifier.mail import evidence
from tests.support.mail.mail_styles import LANGUAGES, card, dressed, headers, quoted

MESSAGE = "My new card hasn't come & it's been 2 weeks.\nWhere is it?"
EARLIER = "Your refund was sent today.\n\nIt takes three days."
in_each_language = pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)


def message_of(text):
    return mail.cut(text).message


@in_each_language
def test_each_programs_quotes_signatures_and_markup_are_cut(language):
    found = {style: message_of(text) for style, text in dressed(MESSAGE, EARLIER, language).items()}
    assert found == dict.fromkeys(found, MESSAGE)


def test_what_was_cut_is_named_and_given():
    english = LANGUAGES["English"]
    found = mail.cut(f"<pre>Help\n\nThanks,\nAnn\n\n{english.disclaimer}\n\nBo wrote:\n&gt; Sent.</pre>")
    assert found.removals == (
        mail.Removal("markup", ""),
        mail.Removal("signature", "Thanks,\nAnn"),
        mail.Removal("disclaimer", english.disclaimer),
        mail.Removal("quoted thread", "Bo wrote:\n> Sent."),
    )


@in_each_language
def test_a_forwarded_message_survives_without_its_own_signature_and_thread(language):
    inner = f"{headers(language, 'Lost card')}\n\n{MESSAGE}\n\n{language.closing}\n{card(language)}"
    inner += f"\n\n{language.apple}\n{quoted(EARLIER)}"
    note = f"Yours?\n\n{language.closing}\nBo Sample"
    forwards = {
        f"{note}\n\n{language.forwarded}\n{inner}": "Yours?",
        f"{note}\n\n{language.apple_forwarded}\n\n{quoted(inner)}": "Yours?",
        f"{note}\n\n" + quoted(f"{language.apple_forwarded}\n\n{inner}"): "Yours?",
        f"FW: Lost card\n\n{language.original}\n{inner}": "FW: Lost card",
        f"FYI\n{'_' * 32}\n{inner}": "FYI",
        inner: "",
    }
    for text, kept_note in forwards.items():
        assert message_of(text).split() == f"{kept_note} Lost card {MESSAGE}".split()


def test_replies_between_quoted_lines_survive():
    text = "Bo wrote:\n> Which card?\nThe blue one.\n\n> When?\n>> Long ago\nOn Friday."
    assert message_of(text) == "The blue one.\n\nOn Friday."


@pytest.mark.parametrize("afterthought", ["P.S. The PIN is blocked too.", "And my PIN is blocked."])
def test_an_afterthought_below_the_signature_survives(afterthought):
    assert message_of(f"Help\n\nThanks,\nAnn\n\n{afterthought}").split() == f"Help {afterthought}".split()


@pytest.mark.parametrize(
    "text",
    [
        "Three problems:\n- the card\n- the PIN\n- the fee",
        "Problems\n--\n- the card\n- the PIN",
        "Please send these:\n\nNew Card\nNew PIN",
        "Hello,\nThanks!\nBut the card still hasn't come.",
        "Hello,\nThanks, but that did not work.",
        "Hello\n>100 pounds were taken",
        "It failed.\nFrom: savings\nTo: current\nDate: 3 June",
        "On Monday your agent wrote:\nthe refund is on its way",
        "It is missing.\nSent from my savings account on Monday.",
        "Hello,\n\nI got this message in error and it has my confidential details.",
        "The <div> on your page is broken, and 3 < 4",
        "Where is it?\n\nOrder number: 4471\nPhone: 020 7946 0000",
        "> only a quotation\n> and no more",
        "Thanks\nAnn",
        "Forty &lt; fifty",
        "Card\n\nThis message was sent outside office hours because the card is lost.\nBlock it.",
        "Re: Card\n\nIt was stolen on 3 June 2024 at 10:02 and the\nbank wrote:\nnothing can be done",
        "Refund sent.\n\nThis email is intended only as a complaint about the fees.",
        "Hello, a problem.\n\nWrong Size\nBoots too small\nReturn label needed",
        "Order\n\nWrong Item\nOrder 12345678\nThe box held a lamp.",
        "Name: Ann Example\n--\nCard charged twice\nRefund wanted",
        "It came today.\n--\nWrong Size\nThe boots are too small.",
        "Your reply came.\n\nThanks, Maria\n\nCard never arrived",
        "Card\n\nHi,\nMany thanks,\nMaria\nThe card never arrived.",
        "Hello\n--\nThe card was stolen at the station.\nAnn",
        "Re: Card\n\nThe app shows this:\n> Passcode entered wrongly\nWhat now?",
        "The app shows an error\n\n> Passcode entered wrongly",
        "Still nothing.\nOn 3 June 2024 at 10:02 the app showed this:\n> Passcode entered wrongly",
        "Re: Card\n\nNo.\nOn 3 June 2024 at 10:02 your colleague wrote:\nfive days\nThat was in June.",
        "Re: Card\n\nNo.\nOn 3 June 2024 at 10:02 Bo wrote:\n“Five days.”\nThat was in June.",
        "Enquiry\n\nFrom: Ann <ann@example.org>\nPhone: 1\nTown: Ely\nSubject: Card\n\nIt was stolen.",
        "It failed.\nFrom: savings\nTo: current\nDate: 3 June 2024 10:02\nAmount: 50\n\nNothing arrived.",
        "A complaint.\n\nThis message is about a confidential letter, sent in error to the wrong addressee.",
        "Card\n\nExternal email addresses are refused by the form. Please fix that.",
        "Widget\n\n<script src=pay.js> inside <div></div> gives a blank page.\nNobody can pay.",
        "https://example.org/" + "a" * 80,
        "",
    ],
)
def test_a_text_with_nothing_to_cut_comes_back_as_it_is(text):
    assert mail.cut(text) == mail.Cut(text)


SIGNED = "Best regards,\nAnn Example\nHead of Refunds"
NOTICE = "Example Exchange never asks for a transfer by mail. Rates and fees may change without notice."
BANNER = "CAUTION: This email originated from outside of the organization. Do not click links"


@pytest.mark.parametrize(
    ("text", "guesses"),
    [
        (f"{MESSAGE}\n\n{SIGNED}", []),
        (f"{MESSAGE}\n\n{SIGNED}\n\n{NOTICE}", [NOTICE]),
        (f"{MESSAGE}\nBest regards,\nAnn Example\nTeam lead, refunds", ["Team lead, refunds"]),
        (f"{MESSAGE}\n\nAnn Example\nRefunds\n+44 20 7946 0000", ["Ann Example\nRefunds\n+44 20 7946 0000"]),
        (f"{BANNER}.\n{MESSAGE}", []),
        (f"{BANNER[:-6]}\nlinks unless you know the sender.\n{MESSAGE}", []),
        (f"{MESSAGE}\n\nHelp <help@example.org> wrote:\nSent.", ["Help <help@example.org> wrote:\nSent."]),
        (f"{MESSAGE}\n\nDne 3. 6. 2024 v 10:02 odesílatel Help <help@example.org> píše:\n> Sent.", []),
        (f"{MESSAGE}<https://example.org/?{'a' * 70}\n{'b' * 70}>", []),
    ],
)
def test_a_cut_that_could_be_wrong_is_marked_as_a_guess(text, guesses):
    found = mail.cut(text)
    assert (found.message, found.guesses) == (MESSAGE, guesses)


def test_a_signature_below_an_unknown_closing_is_cut_as_a_guess():
    signature = "Take care,\nAnn Example\nRefunds"
    found = mail.cut(f"{MESSAGE}\n\n{signature}\n{NOTICE}")
    assert (found.message, found.guesses) == (MESSAGE, [signature, NOTICE])


@pytest.mark.parametrize(
    "text",
    [
        "Help\n\nThank you\nAnn Example\nAccount 5521\n\nThe card was stolen at the station "
        "last night, so please block it.",
        "From: Ann <ann@example.org>\nMessage: Card stolen\nDate: 3 March 2026\nSubject: Help",
        "Re: Card\n\nIt was stolen on 3 June 2024 at 10:02.\nHelp wrote:\n> Refunded.",
    ],
)
def test_the_senders_words_survive_beside_what_is_cut(text):
    assert "stolen" in message_of(text)


def test_prose_loses_its_formatting_and_keeps_its_lines_and_other_tags():
    assert (
        message_of("It is <b>blank</b>.<br>See <script>\nand <no PIN>")
        == "It is blank.\nSee <script>\nand <no PIN>"
    )


SENTENCES = [
    "The card was stolen at the station.",
    "Thanks, but that did not work.",
    "please send another",
    "Refund wanted",
    "Is it on its way?",
    "From Monday on every payment was taken twice.",
    "From: savings",
    "To: current",
    "Date: 3 June 2024 10:02",
    "Order 12345678",
    "On 12 February 2026 your colleague wrote:",
    "The app shows this:",
    "> Passcode entered wrongly",
    ">100 pounds were taken",
    "- the PIN",
    "Wrong Size",
    "This email is a complaint about a confidential letter that came in error.",
    "It was sent from my savings account.",
    "The <div> is empty, and 3 < 4.",
    "--\nThe boots are too small.",
    "------",
    "Die Karte wurde gestohlen.",
    "卡片還沒有到。",
    "",
]


def test_a_mail_with_no_quote_or_signature_is_read_whole():
    chance = random.Random(0)
    for _ in range(2_000):
        subject = chance.choice(["Card", "Order 5521", "Urgent: help", "[EXTERNAL] Hello"])
        greeting = chance.choice(["", "Hello,\n", "Dear Card Team,\n\n", "Hi,\n\nThanks, Maria\n"])
        body = greeting + "\n".join(["It went wrong.", *chance.choices(SENTENCES, k=chance.randint(1, 9))])
        read = mail.read(f"From: ann@example.org\nSubject: {subject}\n\n{body}".encode())
        assert message_of(evidence.text_to_store(read, with_subject=True)) == read.text


def test_html_keeps_lists_and_indented_text_and_drops_what_is_hidden():
    text = '<div style="display:none">Offer</div><ul><li>card</li><li>PIN</li></ul>'
    text += '<blockquote style="border:none">fee</blockquote><table><tr><td>a</td><td>b</td></tr></table>'
    assert message_of(text) == "- card\n- PIN\nfee\na b"


def test_html_nested_past_the_limit_is_left_whole():
    text = "<div></i>x" * 5_000
    assert mail.cut(text) == mail.Cut(text)


PIECES = ["\n", "\n\n", "> ", "-- ", "Thanks,", "Ann Example", "my card", "<p>", "</p>", "<blockquote>", "\0"]
PIECES += [headers(LANGUAGES["German"]), "Begin forwarded message:", LANGUAGES["French"].gmail, "\ud800", " "]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_word_goes_without_being_listed(text):
    found = mail.cut(text)
    listed = found.message + "".join(removal.text for removal in found.removals)
    assert listed.count("card") == text.count("card")
