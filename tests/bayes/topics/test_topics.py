import numpy as np
import pytest

from classifier.bayes.topics import arranging, naming, phrases, tree
from tests.support import encoders, subjects


def found(texts, vectors=None, count=None, background=()):
    nodes, first = tree.find(range(len(texts)), texts, vectors, background)
    topics = [arranging.Topic((place,)) for place in first]
    return arranging.describe(nodes, arranging.resize(nodes, topics, count) if count else topics)


@pytest.mark.parametrize("by_meaning", [True, False])
def test_three_subjects_make_three_topics_named_by_their_own_words(by_meaning):
    texts = subjects.texts()
    vectors = encoders.Toy().encode(texts) if by_meaning else None
    topics = found(texts, vectors)
    assert sorted(sorted(each.members) for each in topics) == [list(range(n, 27, 3)) for n in range(3)]
    assert sorted(each.name.split(":")[0] for each in topics) == ["Invoice", "Parcel", "Password"]
    assert found(texts, vectors) == topics


@pytest.mark.parametrize("count", [1, 2, 5, 100])
def test_any_number_of_topics_holds_each_text_once_under_different_names(count):
    topics = found(subjects.texts(), count=count)
    assert sorted(key for each in topics for key in each.members) == list(range(27))
    assert len({each.name for each in topics}) == len(topics)
    assert len(topics) == count or not any(each.can_split for each in topics)


def test_a_merged_topic_is_named_for_all_its_parts():
    nodes, first = tree.find(range(27), subjects.texts(), None)
    [whole] = arranging.describe(nodes, [arranging.Topic(tuple(first))])
    assert sorted(whole.name.lower().split(", ")) == ["invoice", "parcel", "password"]


def test_copies_count_towards_a_size_but_the_typical_texts_differ():
    texts = [*subjects.texts(), *[subjects.texts()[0]] * 20]
    largest = found(texts)[0]
    assert len(largest.members) == 29
    assert len({texts[key] for key in largest.members[:3]}) == 3


@pytest.mark.parametrize("texts", [[], [""], ["hello"], ["123", "456"], ["a cat", "a dog"]])
def test_texts_with_nothing_in_common_have_no_topics(texts):
    assert found(texts) == []


def test_one_text_sent_many_times_is_one_topic():
    [only] = found(["my piano broke"] * 9, np.ones((9, 4)), background=["my cat"] * 9)
    assert (len(only.members), only.can_split) == (9, False)
    assert "piano" in only.name.lower()


def test_a_signature_that_several_texts_end_with_is_dropped_but_a_whole_text_never_is():
    signed = [f"My {thing} broke\n\nAnn Lee\nAcme Widgets" for thing in ("lamp", "desk", "door")]
    unsigned = phrases.without_signatures([*signed, "Acme Widgets"])
    assert unsigned == ["My lamp broke", "My desk broke", "My door broke", "Acme Widgets"]


def test_addresses_numbers_and_greetings_are_no_phrases():
    assert set(phrases.phrases_in("Dear Sir, ann@shop.example 4111 top up. Kind regards")) == {
        "top",
        "top up",
    }


def test_phrases_keep_their_usual_capitals_and_chinese_has_no_spaces():
    texts = ["the ATM ate it", "an ATM again", "退款没到", "我要退款"]
    wording = phrases.Phrases(texts)
    assert wording.telling(np.array([0, 1])) == [("ATM", 1.0)]
    assert wording.telling(np.array([2, 3])) == [("退款", 1.0)]


def test_a_name_leads_with_its_subject_and_grows_until_it_is_its_own():
    telling = [("PIN", 0.9), ("change my PIN", 0.3), ("blocked", 0.05)]
    assert naming.name(telling, 100, set()) == "PIN: change"
    assert naming.name(telling, 100, {"pin: change"}) == "PIN: change, blocked"
    assert naming.name(telling, 7, set()) == "PIN"
    assert naming.name([], 100, {"mixed"}) == "Mixed 2"
