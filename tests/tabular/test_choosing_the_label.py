"""Which column or folder gives the label, where there is one."""

import pytest

from tests.tabular.files import json_lines, load, zipped
from tests.tabular.tickets import ROWS, TEXTS, delimited, examples


@pytest.mark.parametrize("name", ["Sensitivity", "Category"])
def test_a_column_that_never_varies_is_no_label(name, saved):
    loaded = load(saved([["Subject", "Team", name], *([*row, "Normal"] for row in ROWS)]))
    assert examples(loaded) == ROWS


def test_a_file_sorted_by_its_label_still_finds_it():
    rows = [[f"message {n} is here", ["web", "mail"][n % 2], "a" if n < 2100 else "b"] for n in range(2200)]
    assert load(delimited([["said", "channel", "team"], *rows])).layout.label == "team"


def test_a_label_that_never_varies_is_warned_of():
    assert "“label” is always “a”" in load(delimited([["text", "label"], *([t, "a"] for t in TEXTS)])).notes


def test_an_outcomes_name_beats_the_last_column_and_a_close_guess_says_so(saved):
    rows = [[n % 2, ["male", "female"][n % 3 > 0], 20.5 + n, "SCQ"[n % 3]] for n in range(12)]
    loaded = load(saved([["Survived", "Sex", "Age", "Embarked"], *rows]))
    assert loaded.layout.label == "Survived"
    assert "“Survived” is only a guess at the label. It could also be" in loaded.notes


@pytest.mark.parametrize(("on", "off"), [(1, 0), ("1.0", "0.0"), (True, False), ("x", ""), ("1e0", "NaN")])
@pytest.mark.parametrize("start", ["", "label_"])
def test_a_column_for_each_label_gives_one_label(on, off, start, saved):
    labels = ["billing", "bug", "other"]
    rows = [*ROWS, ["Do you have any jobs open", "other"]]
    flags = [[text, *(on if each == label else off for each in labels)] for text, label in rows]
    loaded = load(saved([["text", *(start + each for each in labels)], *flags]))
    assert (examples(loaded), list(loaded.kinds)) == (rows, ["text"])


def test_flags_that_spread_out_a_feature_are_not_the_label_unless_chosen():
    rows = [[text, label, n % 3 == 0, n % 3 == 1, n % 3 == 2] for n, (text, label) in enumerate(ROWS)]
    content = delimited([["text", "team", "city_Lyon", "city_Oslo", "city_Rome"], *rows])
    assert load(content).layout.label not in (None, "label")
    assert [row.label for row in load(content, one_hot=True).rows] == ["Lyon", "Oslo", "Rome"] * 2


def test_choosing_one_of_the_labels_columns_leaves_the_others_out(saved):
    flags = [(1, 1, 0), (0, 0, 0), (1, 0, 1), (0, 1, 0), (0, 0, 0), (1, 0, 0)]
    content = saved(
        [["text", "rude", "urgent", "legal"], *([t, *f] for t, f in zip(TEXTS, flags, strict=True))]
    )
    assert load(content, label="urgent").kinds == {"text": "text", "rude": "ignore", "legal": "ignore"}


@pytest.mark.parametrize("both", ["billing, bug", "bug;billing", "bug|billing", "['billing', 'bug']"])
def test_one_label_of_a_list_can_be_asked_about(both, saved):
    content = saved([["text", "label"], *ROWS[:2], ["both at once", both], ["not yet read", ""]])
    asked = load(content, yes_no="bug")
    assert ([row.label for row in asked.rows], asked.notes) == (["not bug", "bug", "bug", None], "")


@pytest.mark.parametrize(
    "content",
    [
        "__label__a one\n__label__a __label__b two\n",
        json_lines(*({"text": "x", "label": list(n)} for n in ["a", "ab"])),
    ],
)
def test_one_label_of_a_formats_own_list_can_be_asked_about(content):
    assert [row.label for row in load(content, yes_no="b").rows] == ["not b", "b"]


def test_a_list_in_a_column_that_was_chosen_as_one_label_stands_with_a_warning():
    loaded = load(delimited([["text", "label"], *ROWS[:2], ["both at once", "billing;bug"]]), label="label")
    assert loaded.answers == {"label": ["billing", "bug", "billing;bug"]}
    assert "“billing;bug” is read as one" in loaded.notes


def test_a_list_that_first_comes_after_the_preview_is_warned_of():
    loaded = load(delimited([["text", "label"], *ROWS * 340, ["both at once", "billing;bug"]]))
    assert "“billing;bug” is read as one" in " ".join(loaded.late_warnings)


def test_a_label_with_a_comma_is_one_label():
    rows = [["text", "label"], ["a b", "Food, drink"], ["c d", "Food"], ["e f", "Home, garden"]]
    assert load(delimited(rows)).notes == ""


@pytest.mark.parametrize(
    "splits", [("20news-bydate-train", "20news-bydate-test"), ("TrainingSet", "Test data")]
)
def test_a_collections_parts_are_no_labels(splits):
    files = {f"all/{splits[n % 2]}/{label}/{n}": text for n, (text, label) in enumerate(ROWS)}
    assert sorted(examples(load(zipped(files)))) == sorted(ROWS)


def test_folders_that_could_be_parts_or_labels_are_asked_about():
    loaded = load(zipped({"Training courses/2023/1": "a b", "Billing/2023/1": "c d"}))
    assert [row.label for row in loaded.rows] == ["Billing", "Training courses"]
    assert "If they should be the folders inside, such as “2023”" in loaded.notes


def test_a_stray_cell_among_the_labels_flags_is_a_bad_row():
    flags = [[text, int(label == "billing"), int(label == "bug")] for text, label in ROWS]
    loaded = load(delimited([["text", "billing", "bug"], *flags, ["Both, it seems", 3, 3]]))
    assert loaded.table == ROWS
    assert list(map(str, loaded.bad)) == ["line 8: “3” under a label is neither 0 nor 1"]
