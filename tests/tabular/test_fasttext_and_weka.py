import pytest

from classifier.columns import Column
from classifier.errors import Refusal
from tests.tabular.files import load

HEAD = """% A comment, with a comma
@RELATION tickets
@attribute 'the text'\tstring
@attribute seats INTEGER
@attribute opened date "yyyy-MM-dd"
@attribute team{007, 'first line'}

@data
"""


def test_a_fasttext_label_may_stand_anywhere_or_be_missing():
    loaded = load("__label__a one, two\r\n\r\nthree __label__b\nno label yet\n__label__007\tfour\n")
    assert loaded.table == [["one, two", "a"], ["three", "b"], ["no label yet", None], ["four", "007"]]


def test_a_fasttext_line_with_two_labels_is_a_bad_row_where_one_is_asked_for():
    loaded = load("__label__a one\n__label__a __label__b two\n", label="label")
    assert list(map(str, loaded.bad)) == ["line 2: it has several labels, “a b”; keep one"]


def test_fasttext_appends_to_a_text_column_of_any_name():
    loaded = load("__label__a one\n", expected=(Column("message", "text"),), expected_label="team")
    assert (loaded.kinds, loaded.layout.label) == ({"message": "text"}, "team")


def test_a_csv_with_fasttexts_labels_is_a_csv():
    assert load("__label__a,one two\n__label__a,three four\n").layout.format == "csv"


def test_arff_declares_its_kinds_and_keeps_its_values():
    loaded = load(HEAD + "'it\\'s, so\\nslow', 3, 2024-01-02, 007\n% aside\n?,?,?,'first line'\n")
    assert loaded.kinds == {"the text": "text", "seats": "number", "opened": "date"}
    assert loaded.table == [["it's, so\nslow", "3", "2024-01-02", "007"], [None, None, None, "first line"]]


def test_a_sparse_arff_row_leaves_out_zeros_and_first_values():
    assert load(HEAD + "{0 hello}\n").table == [["hello", "0", None, "007"]]


def test_a_bad_arff_row_is_named_and_the_rest_is_read():
    loaded = load(HEAD + "a,1\nb,few,?,007\nc,2,?,007\n")
    assert ([row.line for row in loaded.bad], loaded.table) == ([9, 10], [["c", "2", None, "007"]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEAD.replace("INTEGER", "relational"), "line 4: the type “relational”"),
        (HEAD.replace("@data", ""), "no @data"),
        (HEAD, "no examples"),
    ],
    ids=["type", "data", "rows"],
)
def test_a_bad_arff_header_is_refused(content, cause):
    with pytest.raises(Refusal, match=cause):
        load(content)


@pytest.mark.parametrize("gap", ["\t", " \t\t", ",\t", "\t,"])
def test_an_arff_files_values_may_be_parted_by_tabs(gap):
    head = "@relation r\n@attribute n numeric\n@attribute text string\n@attribute class {a,b}\n@data\n"
    rows = [["1", "'one\ttab, it\\'s'", "a"], ["?", "two", "b", "{2}"]]
    loaded = load(head + "".join(gap.join(row) + "\n" for row in rows))
    assert (loaded.table, loaded.bad) == ([["1", "one\ttab, it's", "a"], [None, "two", "b"]], [])
