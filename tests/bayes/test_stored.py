import json
from pathlib import Path

import pytest

from classifier import bayes
from classifier.bayes.stored import model_file
from classifier.errors import Refusal
from tests.bayes.cast import movies

# Made by release 0.1.0, with the answers that it gave.
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "models" / "format-1.json"


def test_a_field_that_older_json_lacks_has_the_value_that_its_release_behaved_by():
    stored = json.loads(FORMAT_1.read_text())["model"]
    assert not {"whole_text", "meaning"} & set(stored["settings"])
    model = bayes.Model.from_json(stored)
    assert (model.settings.whole_text, model.settings.meaning, model.meaning) == (True, False, None)
    assert {(text.recipe.tokeniser, text.recipe.cuts_mail) for text in model.texts} == {(1, False)}


def test_a_model_of_the_first_format_and_tokeniser_answers_as_it_did_even_when_stored_again():
    with FORMAT_1.open("rb") as file:
        found = model_file.read(file, lambda done: None)
    upgraded = bayes.check_model(found.model_json, found.words)
    model = bayes.Model.from_json(json.loads(json.dumps(upgraded.to_json())))
    assert (model, model.format, model.tokeniser) == (upgraded, bayes.FORMAT, 1)

    for text, then in json.loads(FORMAT_1.read_text())["answers"].items():
        now = bayes.calculate(model, [text], bayes.lookup_in(found.words)).to_json()
        in_a_file = bayes.predict(model, bayes.Table.from_rows(model.columns, [[text]]), found.words)
        assert now["ignored"] == then["ignored"]
        assert now["probabilities"] == pytest.approx(then["probabilities"])
        assert in_a_file["probability"][0] == pytest.approx(max(then["probabilities"].values()))


def test_a_new_model_knows_a_word_with_a_soft_hyphen():
    trained = movies()
    assert bayes.calculate(trained.model, ["go\xadod"], trained.lookup).label == "Positive"


@pytest.mark.parametrize("number", ["format", "tokeniser"])
def test_only_a_newer_number_is_refused(number):
    stored = movies().model.to_json()
    with pytest.raises(Refusal, match="newer release"):
        bayes.Model.from_json({**stored, number: stored[number] + 1})
