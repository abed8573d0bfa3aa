import json
from dataclasses import fields
from pathlib import Path

import pytest

from classifier import bayes
from classifier.bayes.stored import model_file, shapes
from classifier.columns import Column
from classifier.errors import Refusal
from tests.bayes.cast import movies

# Made by release 0.1.0, with the answers that it gave.
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "models" / "format-1.json"


@pytest.mark.parametrize(
    "kind", [bayes.Model, bayes.Counted, bayes.Gaussian, bayes.Reading, bayes.Recipe, bayes.Settings, Column]
)
def test_each_stored_dataclass_has_a_shape_with_the_same_fields(kind):
    shape = getattr(shapes, f"{kind.__name__}Json")
    assert set(shape.__annotations__) == {field.name for field in fields(kind)}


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
