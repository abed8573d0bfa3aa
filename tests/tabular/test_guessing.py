import pytest

from classifier.columns import Column
from classifier.errors import Refusal
from classifier.tabular import Choices, lookalikes
from tests.tabular.files import load

DATASET = {
    "expected": (Column("message", "text"), Column("seats", "number")),
    "expected_label": "team",
}


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("ticket_id", ["17", "4", "92", "8"], "ignore"),
        ("id", ["17.0", "4.0", "92.0"], "ignore"),
        ("n", [str(number) for number in range(1, 13)], "ignore"),
        ("Doc", ["1", "2", "3", "4"], "ignore"),
        ("RID", ["1", "2", "3", "4", "5"], "ignore"),
        ("hours", ["1", "2", "3", "4", "5"], "number"),
        ("mobile", [f"+1415555{number * 37:04}" for number in range(12)], "ignore"),
        ("order", [f"A-{number * 37}" for number in range(6)], "ignore"),
        ("opened", ["2024-03-01", "13 Mar 2024", "March 3, 2024", "1/2/24 10:30"], "ignore"),
        ("opened", ["2024-03-01", "13 Mar 2024", "March 3, 2024"], "date"),
        ("Created", ["45365", "45366.5", "45380"], "date"),
        ("salary", ["45365", "45366.5", "45380"], "number"),
        ("branch", ["007", "12", "007", "450"], "category"),
        ("paid", ["17", "4", "NA", "#DIV/0!", "8"], "number"),
        ("plan", ["free", "team", "free"], "category"),
        ("said", ["3/4/24 was a bad day", "3/5/24 was no better"], "text"),
        ("said", ["这家店很好吃", "这家店很难吃"], "text"),
    ],
)
def test_a_columns_kind_is_guessed_from_its_name_and_values(name, values, kind):
    assert load(f"{name}\tlabel\n" + "".join(f"{value}\ta\n" for value in values)).kinds == {name: kind}


def test_a_table_of_numbers_needs_no_header():
    loaded = load("5.1,3.5,setosa\n4.9,3.0,setosa\n7.0,3.2,versicolor\n")
    assert (loaded.layout.header, loaded.layout.label, len(loaded.rows)) == (False, "column 3", 3)


def test_every_guess_can_be_overruled():
    loaded = load("a;b\n1;2\n", header=False, label="column 1", kinds={"column 2": "text"}, separator=";")
    assert (loaded.table, loaded.kinds) == ([["b", "a"], ["2", "1"]], {"column 2": "text"})
    assert load("text,label\nhi,a\n", unlabelled=True).table == [["hi", "a", None]]


def test_labels_that_differ_in_case_or_spacing_are_kept_and_pointed_out():
    loaded = load("text,label\none,Spam\ntwo,spam \nthree,ham\n")
    assert [row.label for row in loaded.rows] == ["Spam", "spam ", "ham"]
    assert "“Spam”, “spam ”" in loaded.notes
    assert lookalikes(["a b", "A  B", "c", "a b"]) == [["a b", "A  B"]]


@pytest.mark.parametrize(
    "content",
    [
        "Team,SEATS,message\nbilling,3,my invoice\n",
        "my invoice,3,billing\n",
        '{"seats":3,"team":"billing","message":"my invoice"}',
    ],
)
def test_appended_columns_are_matched_by_name_or_else_by_place(content):
    loaded = load(content, **DATASET)
    assert dict(zip(loaded.kinds, loaded.rows[0].cells, strict=True)) == {
        "message": "my invoice",
        "seats": "3",
    }
    assert (loaded.layout.label, loaded.rows[0].label) == ("team", "billing")


def test_appending_without_a_header_needs_the_same_number_of_columns():
    with pytest.raises(Refusal, match="do not match “message”, “seats”"):
        load("my invoice,3,4,5,billing\n", **DATASET)


def test_a_lenient_reading_gives_every_cell_back_and_flags_what_it_cannot_use():
    content = 'ref,message,seats\n007,my invoice,"1,200.5"\n008,help,few\n009,a,b,c\n010\n011,,3\n'
    loaded = load(content, lenient=True, unlabelled=True, **DATASET)
    assert [row.raw for row in loaded.rows] == [
        ("007", "my invoice", "1,200.5"),
        ("008", "help", "few"),
        ("009", "a", "b,c"),
        ("010", None, None),
        ("011", None, "3"),
    ]
    assert [row.cells[2] for row in loaded.rows] == ["1200.5", None, None, None, "3"]
    assert (list(loaded.problems), loaded.bad) == ([3, 4, 5], [])


def test_choices_survive_being_stored():
    choices = Choices(header=False, kinds={"a": "text"}, renames={"b": "c"}, **DATASET)
    assert Choices.from_json(choices.to_json()) == choices


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"encoding": "rot13"}, "no encoding"),
        ({"separator": "x"}, "cannot be the separator"),
        ({"kinds": {"text": "colour"}}, "no kind"),
        ({"kinds": {"body": "text"}}, "no column “body”"),
        ({"decimal": ";"}, "decimal mark"),
    ],
)
def test_a_choice_that_makes_no_sense_is_refused(choice, cause):
    with pytest.raises(Refusal, match=cause):
        load("text,label\nhi,a\n", **choice)


def test_numbered_names_are_a_header():
    loaded = load("v1,v2,,,\nham,hello there my friend,,,\nspam,win a prize now,,,\nham,see you then,,,\n")
    assert (loaded.kinds, loaded.layout.label, len(loaded.rows)) == ({"v2": "text"}, "v1", 3)


def test_a_lone_column_of_different_words_is_text():
    assert load("good,pos\nbad,neg\nnice,pos\n").kinds == {"column 1": "text"}
