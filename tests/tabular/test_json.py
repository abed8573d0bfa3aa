import json

import pytest

from classifier.errors import Refusal
from classifier.tabular.readers import json_rows
from tests.tabular.files import json_lines, load

ITEMS = [{"text": "très bon café", "label": "good"}, {"text": "line\u2028break here", "label": "bad"}]
ROWS = [list(item.values()) for item in ITEMS]


@pytest.mark.parametrize(
    "content",
    [
        json_lines(*ITEMS),
        "\ufeff\n" + json_lines(*ITEMS).replace("\n", "\r\n\r\n"),
        json_lines(*ITEMS).replace("\n", ",\n"),
        json_lines(*ITEMS).encode("utf-16"),
        json.dumps(ITEMS),
        json.dumps(ITEMS, indent=2).encode("utf-8-sig"),
        "\n".join(json.dumps(item, indent=2) for item in ITEMS),
        json.dumps([["text", "label"], *ROWS]),
        json_lines(["text", "label"], *ROWS),
        json_lines(ITEMS[0], {"Label ": "bad", "TEXT": ITEMS[1]["text"]}),
    ],
    ids=range(10),
)
def test_each_way_to_save_json_gives_the_same_rows(content):
    loaded = load(content)
    assert (loaded.table, loaded.bad, loaded.layout.names) == (ROWS, [], ("text", "label"))


@pytest.mark.parametrize("form", ["{}\n{}\n", "[{},{}]"])
def test_values_stay_as_written(form):
    content = form.format('{"n": 1.500, "ok": true, "label": 1.10}', '{"n": 2, "ok": null, "label": false}')
    assert load(content, decimal=",").table == [["1.500", "true", "1.10"], ["2", None, "false"]]


def test_a_key_that_only_later_objects_have_is_a_column():
    loaded = load(json_lines(*[{"text": "not yet read"}] * 2500, ITEMS[0]))
    assert (loaded.layout.label, loaded.table[-1]) == ("label", ROWS[0])


def test_a_key_beyond_the_search_makes_a_bad_row(monkeypatch):
    monkeypatch.setattr(json_rows, "KEYS_WITHIN", 100)
    loaded = load(json_lines(*ITEMS, ITEMS[0] | {"plan": "free"}))
    assert str(loaded.bad[0]).startswith("line 3: its key “plan” first appears too late")
    assert "free" in loaded.bad[0].raw


def test_nested_and_repeated_keys_become_columns():
    loaded = load('{"data": {"text": "hi there"}, "tags": [1, {"a": "é"}], "x": 1, "x": 2, "label": ["a"]}')
    assert loaded.layout.names == ("data.text", "tags", "x", "x 2", "label")
    assert loaded.table == [["hi there", '[1, {"a": "é"}]', "1", "2", "a"]]


def test_bad_lines_are_named_and_the_rest_is_read():
    several = {"text": "both at once", "label": ["a", "b"]}
    loaded = load(json_lines(ITEMS[0]) + '{"text": \n' + json_lines(7, several, ITEMS[1]), label="label")
    assert loaded.table == ROWS
    assert [(row.line, row.reason.split()[:4]) for row in loaded.bad] == [
        (2, ["it", "is", "not", "valid"]),
        (3, ["it", "is", "not", "an"]),
        (4, ["it", "has", "several", "labels,"]),
    ]


@pytest.mark.parametrize(("ending", "line"), [('{"text" "b"}\n]', 3), ('{"text": "b"},\n{"te', 4)])
def test_a_broken_array_is_refused_with_its_line(ending, line):
    with pytest.raises(Refusal, match=f"line {line}: it is not valid JSON"):
        load('[\n{"text": "a"},\n' + ending)


def test_an_array_of_strings_is_one_unlabelled_column():
    assert load('["first one", "second one"]').table == [["first one", None], ["second one", None]]


@pytest.mark.parametrize("whole", [{"version": 1, "data": ITEMS}, {"text": {"0": "a"}, "label": {"0": "b"}}])
def test_examples_inside_one_object_are_not_taken_for_one_example(whole):
    with pytest.raises(Refusal, match="array of objects"):
        load(json.dumps(whole))


def test_a_text_that_starts_with_a_bracket_is_not_json():
    assert load("[urgent] card lost,card\n{name} is wrong,bug\n").layout.format == "csv"
