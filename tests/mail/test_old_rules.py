"""The rules that versions with tokeniser 1 or 2 keep."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier import bayes, mail
from classifier.mail import old_rules
from tests.support.mail.mail_styles import LANGUAGES, card, dressed, headers, quoted

MESSAGE = "My new card hasn't come & it's been 2 weeks.\nWhere is it?"
EARLIER = "Your refund was sent today.\n\nIt takes three days."
in_each_language = pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)


def message_of(text):
    return old_rules.cut(text).message


@in_each_language
def test_each_programs_quotes_signatures_and_markup_are_cut(language):
    found = {style: message_of(text) for style, text in dressed(MESSAGE, EARLIER, language).items()}
    assert found == dict.fromkeys(found, MESSAGE)


def test_what_was_cut_is_named_and_given():
    english = LANGUAGES["English"]
    found = old_rules.cut(f"<pre>Help\n\nThanks,\nAnn\n\n{english.disclaimer}\n\n&gt; Sent.</pre>")
    assert found.removals == (
        mail.Removal("markup", ""),
        mail.Removal("signature", "Thanks,\nAnn"),
        mail.Removal("disclaimer", english.disclaimer),
        mail.Removal("quoted thread", "> Sent."),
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
        "",
    ],
)
def test_a_text_with_nothing_to_cut_comes_back_as_it_is(text):
    assert old_rules.cut(text) == mail.Cut(text)


def test_html_keeps_lists_and_indented_text_and_drops_what_is_hidden():
    text = '<div style="display:none">Offer</div><ul><li>card</li><li>PIN</li></ul>'
    text += '<blockquote style="border:none">fee</blockquote><table><tr><td>a</td><td>b</td></tr></table>'
    assert message_of(text) == "- card\n- PIN\nfee\na b"


def test_html_nested_past_the_limit_is_left_whole():
    text = "<div></i>x" * 5_000
    assert old_rules.cut(text) == mail.Cut(text)


PIECES = ["\n", "\n\n", "> ", "-- ", "Thanks,", "Ann Example", "my card", "<p>", "</p>", "<blockquote>", "\0"]
PIECES += [headers(LANGUAGES["German"]), "Begin forwarded message:", LANGUAGES["French"].gmail, "\ud800", " "]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_word_goes_without_being_listed(text):
    found = old_rules.cut(text)
    listed = found.message + "".join(removal.text for removal in found.removals)
    assert listed.count("card") == text.count("card")


@pytest.mark.parametrize("tokeniser", [1, 2])
def test_an_older_version_reads_as_it_did_where_the_rules_now_differ(tokeniser):
    text = "See https://example.org/" + "a" * 80 + "\n--\nThe card was stolen."
    older = bayes.Recipe(cuts_mail=True, tokeniser=tokeniser)
    assert older.message(text) == older.for_encoder(text) == text.partition("\n")[0]
    assert bayes.Recipe(cuts_mail=True).message(text) == "See \n--\nThe card was stolen."
