import copy
import io
import json

import pytest

from classifier import bayes
from classifier.bayes.stored import model_file
from classifier.errors import Refusal
from tests.bayes.cast import MIXED, messages, movies, textbook

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    0.5,
    1e308,
    5e-324,
    float("nan"),
    10**400,
    "",
    "text",
    "\0",
    [],
    [[]],
    [1.0],
    {},
]


def paths(data, path=()):
    yield path
    children = (
        data.items() if isinstance(data, dict) else enumerate(data[:3]) if isinstance(data, list) else ()
    )
    for key, child in children:
        yield from paths(child, (*path, key))


def changed(data, path, value):
    if not path:
        return value
    data = copy.copy(data)
    data[path[0]] = changed(data[path[0]], path[1:], value)
    return data


@pytest.mark.slow
def test_a_model_with_any_field_changed_is_refused_or_gives_finite_answers():
    rows, labels = messages(6, seed=3)
    trained = textbook(MIXED, rows, labels, event_model="bernoulli")
    sound = {**trained.model.to_json(), "biases": [0.0] * len(trained.model.labels)}
    table, refused, passed = bayes.Table.from_rows(MIXED, rows), 0, 0
    for path in paths(sound):
        for value in ODD_VALUES:
            try:
                model = bayes.check_model(changed(sound, path, value), trained.words)
            except Refusal:
                refused += 1
                continue
            passed += 1
            answer = bayes.calculate(model, rows[0], trained.lookup).to_json(explain=True)
            answers = bayes.predict(model, table, trained.words, reasons=1).to_dicts()
            json.dumps([answer, answers, model.to_json()], allow_nan=False)
    assert refused > passed > 0


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("counts", [[0, 2]], "totals do not match"),
        ("counts", [[7, 1]], "label that the model lacks"),
        ("counts", [[0, 1], [0, 1]], "order of the labels"),
        *(("counts", counts, "word count 1 is not") for counts in ([], [[0, -1]], [[0, 1.5]], "{", None)),
        ("word", "good", "listed twice"),
        ("word", "x" * 201, "at most 200 characters"),
        ("word", "", "at least 1 character"),
        ("word", "a\0", "NUL"),
        ("column", 5, "no counted column"),
        ("weight", 1e7, "less than or equal to 1000000"),
        ("weight", 2.0, "weights but no biases"),
    ],
)
def test_a_bad_word_count_is_refused_with_its_cause(field, value, message):
    trained = movies()
    rows = trained.words.select("column", "word", "counts", "weight").to_dicts()
    rows = [{**row, "counts": json.loads(row["counts"])} for row in rows]
    rows[0][field] = value
    head = {"format": model_file.FORMAT, "format_version": 1, "name": "m", "model": trained.model.to_json()}
    document = json.dumps({**head, "word_counts": [list(row.values()) for row in rows]})

    def load():
        found = model_file.read(io.BytesIO(document.encode()), lambda done: None)
        bayes.check_model(found.model_json, found.words)

    with pytest.raises(Refusal, match=message):
        load()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("counted", 0, "reading", "alpha"), -1, "“model.counted.0.reading.alpha” .*or equal to 0"),
        (("counted", 0, "reading", "recipe", "colour"), "red", "“model.counted.0.reading.recipe.colour”"),
        (("examples", 1), 0, "“model.examples.1”"),
        (("columns", 0, "kind"), "picture", "“model.columns.0.kind”"),
        (("labels", 0), "a\0", "NUL"),
    ],
)
def test_a_bad_field_is_refused_by_its_name(path, value, message):
    trained = movies()
    stored = parent = trained.model.to_json()
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    with pytest.raises(Refusal, match=message):
        bayes.check_model(stored, trained.words)


def test_a_model_from_a_newer_release_is_refused():
    trained = movies()
    with pytest.raises(Refusal, match="newer release"):
        bayes.check_model({**trained.model.to_json(), "format": bayes.FORMAT + 1}, trained.words)
