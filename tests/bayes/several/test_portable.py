import base64
import io
import json

import pytest

from classifier import bayes
from classifier.bayes import several
from classifier.bayes.stored import model_file
from classifier.errors import Refusal
from tests.bayes.cast import movies
from tests.bayes.several.cast import document, trained_as
from tests.bayes.test_portable import ODD_VALUES, changed, paths
from tests.support.encoders import Toy, using


def check(data):
    found = model_file.read(io.BytesIO(json.dumps(data).encode()), lambda done: None)
    return bayes.check_model(found.model_json, found.words)


def test_only_a_model_of_several_labels_has_the_formats_that_older_releases_refuse():
    one = movies().model.to_json()
    assert ("several" in one, model_file.format_version_of(one)) == (False, 1)
    data = document(trained_as("textbook"))
    assert data["format_version"] == 2
    assert data["model"]["format"] > one["format"]


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        (("word_counts", 0, 4), 10**6, "totals do not match"),
        (("word_counts", 0, 2), [[0, 10**6]], "above its word's total"),
        (("word_counts", 0, 2), [[99, 1]], "a label that the model lacks"),
        (("word_counts", 0, 3), None, "lacks a weight"),
        (("word_counts", 0, 3), "é!", "not in base 64"),
        (("word_counts", 0, 3), base64.b64encode(b"\xff" * 14).decode(), "no number"),
        (("model", "several", "thresholds"), [0.5], "needs a threshold"),
        (("model", "several", "examples"), 3, "more examples than exist"),
        (("model", "several"), None, "not that of its model"),
        (("format_version",), 1, "word count 1 is not"),
    ],
)
def test_a_damaged_file_is_refused_by_its_fault(path, value, fault):
    with pytest.raises(Refusal, match=fault):
        check(changed(document(trained_as("tuned")), path, value))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bernoulli", "meaning"])
def test_a_model_with_any_field_changed_is_refused_or_gives_finite_answers(name):
    trained = trained_as(name)
    sound = trained.model.to_json()
    answered = 0
    for path in paths(sound):
        for value in ODD_VALUES:
            try:
                with using(Toy()):
                    model = bayes.check_model(changed(sound, path, value), trained.words)
                    answer = several.answer(model, ["late refund", None, "firm", "7"], trained.lookup)
                    json.dumps(answer.to_json(explain=True), allow_nan=False)
            except Refusal:
                continue
            answered += 1
    assert answered
