"""Lines that recur are learnt, and a message's own words are not."""

import json

import pytest

from classifier import bayes, mail
from classifier.columns import Column
from classifier.mail import learning, recurring
from classifier.mail.learning import Letter

FOOTER = "Ask about transfers and refunds at any branch."
TOPICS = ["card", "refund", "transfer"]


def message(index):
    return f"The {TOPICS[index % 3]} of day {index} went wrong."


def learnt(texts):
    return learning.across_labels(Letter.read(text, TOPICS[index % 3]) for index, text in enumerate(texts))


def test_a_line_that_recurs_whatever_the_label_is_learnt_in_any_case_and_spacing():
    found = learnt(f"{message(index)}\n{FOOTER}" for index in range(6))
    assert mail.cut(f"It broke.\n {FOOTER.upper()}", set(found)).removals == (
        mail.Removal("recurring line", f" {FOOTER.upper()}"),
    )


@pytest.mark.parametrize(
    "text_of",
    [
        lambda index: f"{message(index)}\nTopic: {TOPICS[index % 3]} matters",
        lambda index: f"{message(index)}\nProduct: {'payments' if index % 3 else 'cards'}",
        lambda index: f"Order {index}\n\nThe parcel has not come.",
        lambda index: f"Still waiting\n\n{message(index)}",
        lambda index: f"{message(index)}\nI want to close my account.",
        lambda index: f"{message(0)}\n{FOOTER}",
    ],
    ids=["one label's", "two labels'", "the only words", "a subject", "the first person", "copies"],
)
def test_lines_that_may_be_the_message_are_not_learnt(text_of):
    assert learnt(map(text_of, range(60))) == []


def test_one_senders_signature_is_learnt_and_a_complaint_that_they_repeat_is_not():
    texts = [f"{message(index)}\nThe card is lost.\nAnn at refunds\n{FOOTER}" for index in range(3)]
    found = learning.of_senders(Letter.read(text, sender="ann@example.org") for text in texts)
    assert mail.cut(texts[0], set(found)).message == f"{message(0)}\nThe card is lost."


def test_a_banner_in_most_senders_mail_is_learnt_whichever_address_it_names():
    def text(index):
        return f"Post from a{index}@example.org comes from beyond the firm, so take care.\n{message(index)}"

    found = learning.across_senders(Letter.read(text(each), sender=f"a{each}") for each in range(5))
    assert mail.cut(text(9), set(found)).message == message(9)


@pytest.mark.parametrize("text", [f"{FOOTER}\n", f"Hello,\n{FOOTER}", f"A question\n\n{FOOTER}"])
def test_a_learnt_line_stays_where_it_is_all_that_a_message_says(text):
    assert mail.cut(text, {recurring.digest(FOOTER)}) == mail.Cut(text)


def test_a_model_stores_digests_and_reads_alike_when_it_is_loaded_again():
    rows = [[f"{message(index)}\n{FOOTER}"] for index in range(6)]
    table = bayes.Table.from_rows([Column("text", "text")], rows, TOPICS * 2)
    trained = bayes.train(table, bayes.Settings())
    stored = json.dumps(trained.model.to_json())
    assert "branch" not in stored
    assert "branch" not in trained.words["word"]
    loaded = bayes.check_model(json.loads(stored), trained.words)
    assert bayes.calculate(loaded, [f"It broke.\n{FOOTER}"], trained.lookup).cut(0).message == "It broke."
