import pytest

from classifier import bayes
from classifier.bayes import several
from classifier.bayes.batch import answers
from classifier.bayes.explain import factors
from classifier.bayes.meaning import choosing, languages
from classifier.errors import Refusal
from tests.bayes.cast import TEXT, ask
from tests.support import tickets
from tests.support.encoders import Toy, toy_pair, using

ENGLISH = ["Could you tell me where my parcel is, please?", "I would like to have my money back this week."]
GERMAN = ["Können Sie mir bitte sagen, wo mein Paket ist?", "Ich möchte diese Woche mein Geld zurückhaben."]
# The first is about a parcel, and "code" is a word of the login examples.
MIXED_INPUTS = [["paket weg, wo ist mein paket? paket code 12"], ["my parcel is late"], ["12 34"], [None]]


def trained_on(texts, **settings):
    table = bayes.Table.from_rows(TEXT, [[text] for text in texts], ["a", "b"] * (len(texts) // 2))
    return bayes.train(table, bayes.Settings(**settings), assess=False).model


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH[0], "en"),
        (GERMAN[0], "de"),
        ("我的包裹还没有到，请帮我查一下", "zh"),
        *[
            (text, "unknown")
            for text in ["", "ok", "Danke", "Order 4471", "https://example.org/la/casa/de/la"]
        ],
    ],
)
def test_a_language_is_told_only_where_there_is_enough_to_go_on(text, language):
    assert languages.detect(text) == language


@pytest.mark.parametrize(
    ("texts", "told", "encoder"),
    [
        (ENGLISH, None, "toy"),
        (ENGLISH * 2 + GERMAN, None, "toy-multilingual"),
        (ENGLISH, "multilingual", "toy-multilingual"),
        (GERMAN, "english", "toy"),
    ],
)
def test_the_examples_languages_choose_the_encoder_unless_it_is_told(texts, told, encoder):
    with using(toy_pair()):
        meaning = trained_on(texts, encoder=told).meaning
        assert meaning.encoder == meaning.open_encoder().name == encoder


def test_texts_too_short_to_tell_one_by_one_are_read_together():
    assert (
        languages.choose_encoder(["sehr gut", "zu teuer", "nicht schön", "schlecht", "danke"])
        == "multilingual"
    )
    assert languages.choose_encoder(["very good", "too dear", "not nice", "awful", "thanks"]) == "english"


def test_the_one_encoder_of_a_site_serves_whatever_is_told():
    with using(Toy()):
        model = trained_on(GERMAN, encoder="multilingual")
    assert (model.meaning.encoder, choosing.ONLY_ONE in model.notes) == ("toy", True)


def test_without_the_multilingual_encoder_an_untold_model_takes_the_english_one(monkeypatch):
    def fail(progress):
        raise Refusal("No hub.")

    with using(toy_pair()) as source:
        monkeypatch.setattr(source.multilingual, "load", fail)
        assert f"{choosing.FELL_BACK} No hub." in trained_on(GERMAN).notes
        with pytest.raises(Refusal, match="No hub"):
            trained_on(GERMAN, encoder="multilingual", meaning=True)


def tickets_table(label_of):
    _, *rows = tickets.rows()[:61]
    return bayes.Table.from_rows(TEXT, [[text] for text, _ in rows], [label_of(label) for _, label in rows])


def test_a_text_foreign_to_the_words_is_left_to_meaning_alone_in_a_batch_and_in_a_file():
    with using(toy_pair()):
        trained = bayes.train(tickets_table(str), bayes.Settings(encoder="multilingual"), assess=False)
        model, words = trained.model, trained.words
        foreign, native, *_ = alone = [ask(trained, *cells) for cells in MIXED_INPUTS]
        batch = list(bayes.answer_all(model, MIXED_INPUTS, lambda at, _: answers.tally_of(model, words, at)))
        table = bayes.Table.from_rows(TEXT, MIXED_INPUTS)
        filed = bayes.predict(model, table, words, reasons=2, familiar=True).to_dicts()
    assert (foreign.label, [term.sort for term in foreign.working("login").terms]) == (
        "delivery",
        ["meaning"],
    )
    assert {each.feature: each.reason for each in foreign.ignored}["code"] == factors.FOREIGN
    assert native.term_count > 1
    assert filed[0]["reasons"] == "(meaning)"
    for each, batched, row in zip(alone, batch, filed, strict=True):
        assert batched == {**each.to_json(), "probabilities": pytest.approx(each.probabilities)}
        assert (row["probability"] or 0, row["familiar"]) == (pytest.approx(each.probability), each.familiar)


def test_so_it_is_with_several_labels():
    with using(toy_pair()):
        trained = several.train(tickets_table(lambda label: [label]), bayes.Settings(encoder="multilingual"))
        model, words = trained.model, trained.words
        alone = [several.answer(model, cells, trained.lookup) for cells in MIXED_INPUTS]
        batch = list(
            several.answer_all(model, MIXED_INPUTS, lambda at, _: several.tally_of(model, words, at))
        )
        filed = several.predict(model, bayes.Table.from_rows(TEXT, MIXED_INPUTS), words, probabilities=True)
        login = alone[0].calculation("login")
    assert {each.reason for each in alone[0].ignored} == {factors.FOREIGN}
    assert login.probabilities["login"] == pytest.approx(alone[0].probabilities["login"])
    for each, batched, probabilities in zip(alone, batch, filed["probabilities"].to_list(), strict=True):
        close = {key: pytest.approx(batched[key]) for key in ("confidence", "probabilities")}
        assert each.to_json() == batched | close
        assert probabilities == pytest.approx(list(each.probabilities.values()))
