import json
from collections import Counter

import pytest

from classifier.errors import Refusal
from classifier.tabular import parse_number
from tests import public_data
from tests.tabular.files import FIXTURES, load_path

CASES = json.loads((FIXTURES / "inputs" / "cases.json").read_text(encoding="utf-8"))
WORKED = json.loads((FIXTURES / "worked-examples" / "cases.json").read_text(encoding="utf-8"))
FACTS = {"labels", "count", "holds", "not_text", "column"}


def cases(having):
    """A case with both facts and a refusal allows either, and is read."""
    found = [case for case in CASES if having in case]
    return [
        pytest.param(case, id=case["file"]) for case in found if having == "rows" or not case.keys() & FACTS
    ]


def load_case(case):
    loaded = load_path(FIXTURES / "inputs" / case["file"], label=case["args"][1] if case["args"] else None)
    if loaded.bad:
        raise Refusal(str(loaded.bad[0]))
    return loaded


@pytest.mark.parametrize("case", cases("rows"))
def test_an_awkward_file_gives_its_rows(case):
    loaded = load_case(case)
    numeric = [kind == "number" for kind in loaded.kinds.values()] + [False]

    def as_read(row, spell):
        cells = [
            spell(str(cell)) if cell is not None and number else cell
            for cell, number in zip(row, numeric, strict=True)
        ]
        return [float(cell) if cell and number else cell for cell, number in zip(cells, numeric, strict=True)]

    assert [as_read(row, str) for row in loaded.table] == [as_read(row, parse_number) for row in case["rows"]]


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=case["file"]) for case in CASES if case.keys() & FACTS]
)
def test_an_export_gives_its_labels_and_texts(case):
    loaded = load_case(case)
    labels = case.get("labels") or [row[-1] for row in case.get("rows", [[None]] * len(loaded.rows))]
    assert Counter(row.label for row in loaded.rows) == Counter(labels)
    assert len(loaded.rows) == case.get("count", len(loaded.rows))
    assert any(case.get("holds", "") in cell for row in loaded.rows for cell in row.cells if cell)
    assert loaded.kinds.get(case.get("not_text")) != "text"
    assert "column" not in case or case["column"] in loaded.layout.names


@pytest.mark.parametrize("case", cases("refused_naming"))
def test_an_unusable_file_is_refused_with_its_cause(case):
    with pytest.raises(Refusal, match=case["refused_naming"]):
        load_case(case)


@pytest.mark.parametrize(("file", "kinds"), {case["file"]: case["kinds"] for case in WORKED}.items())
def test_a_worked_example_needs_no_choices(file, kinds):
    loaded = load_path(FIXTURES / "worked-examples" / file)
    assert (loaded.layout.label, loaded.kinds, loaded.bad) == ("label", kinds, [])


@pytest.mark.parametrize(
    ("file", "examples", "labels", "kinds"),
    [
        ("SMSSpamCollection", 5574, 2, {"text": 1}),
        ("penguins.csv", 344, 3, {"number": 5, "category": 2}),
        ("iris.arff", 150, 3, {"number": 4}),
        ("banking77-test.csv", 3080, 77, {"text": 1}),
    ],
)
def test_a_published_file_imports_whole(file, examples, labels, kinds):
    loaded = load_path(public_data.path(f"as-published/{file}"))
    assert (len(loaded.rows), loaded.bad) == (examples, [])
    assert len({row.label for row in loaded.rows}) == labels
    assert Counter(loaded.kinds.values()) == kinds


@pytest.mark.parametrize(
    "name", ["banking77", "sms_spam", "rt_polarity", "trec", "waimai_zh", "gnad_1028_de"]
)
def test_public_texts_are_read_as_the_csv_module_reads_them(name):
    loaded = load_path(public_data.path(f"{name}/train.csv"))
    assert (loaded.kinds, loaded.layout.label) == ({"text": "text"}, "label")
    assert loaded.table == [[row["text"], row["label"]] for row in public_data.rows(f"{name}/train.csv")]


@pytest.mark.parametrize(("name", "numbers", "categories"), [("adult", 6, 8), ("penguins", 5, 2)])
def test_public_tables_get_their_kinds(name, numbers, categories):
    loaded = load_path(public_data.path(f"{name}/train.csv"))
    assert (loaded.layout.label, loaded.bad) == ("label", [])
    assert Counter(loaded.kinds.values()) == {"number": numbers, "category": categories}
