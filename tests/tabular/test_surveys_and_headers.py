"""Headers and cells as survey tools, Excel and R write them, in several formats and orders."""

import re

import pytest

from classifier.columns import Column
from classifier.errors import Refusal
from tests.tabular.files import FIXTURES, load
from tests.tabular.tickets import LABELS, ROWS, SAVERS, TEXTS, delimited, examples

QUESTIONS = ["What went wrong for you?", "Which team should see this?"]
SURVEYS = {
    "qualtrics": [["Q1", "Q2"], QUESTIONS, ['{"ImportId":"QID1_TEXT"}', '{"ImportId":"QID2"}']],
    "qualtrics, renamed": [["problem", "team"], QUESTIONS, ['{"ImportId":"QID1"}', '{"ImportId":"QID2"}']],
    "qualtrics, two rows": [["Q1", "Q2_1"], QUESTIONS],
    "surveymonkey": [QUESTIONS, ["Open-Ended Response", "Response"]],
}


@pytest.mark.parametrize("survey", SURVEYS)
def test_a_surveys_further_header_rows_are_no_examples(survey, saved):
    loaded = load(saved(SURVEYS[survey] + ROWS))
    assert examples(loaded) == ROWS
    assert "2 was passed over as a further row of the header" in loaded.notes


def test_a_surveys_own_columns_are_neither_label_nor_feature(saved):
    header = [
        ["StartDate", "Status", "Progress", "ResponseId", "Q1", "Q2", "UserLanguage"],
        ["Start Date", "Response Type", "Progress", "Response ID", "Tell us more", "Team", "User Language"],
    ]
    rows = [
        [f"2024-03-0{n + 1}", "IP Address", 100 - n % 2, f"R_{n}", *row, ["EN", "DE"][n % 2]]
        for n, row in enumerate(ROWS)
    ]
    loaded = load(saved(header + rows))
    assert examples(loaded) == ROWS
    assert [column.name for column in loaded.layout.columns if column.is_feature] == ["Q1"]


@pytest.mark.parametrize("above", ["sep=,\n", "Survey of May,\n\n"])
@pytest.mark.parametrize("survey", SURVEYS)
def test_a_surveys_header_is_found_below_a_title(survey, above):
    assert examples(load(above + delimited(SURVEYS[survey] + ROWS))) == ROWS


def test_a_survey_with_a_space_after_each_comma_keeps_its_labels():
    content = (FIXTURES / "inputs" / "qualtrics.csv").read_text(encoding="utf-8")
    assert examples(load(re.sub(r",(?=\w)", ", ", content))) == ROWS


def test_a_first_answer_that_is_a_question_is_an_example(saved):
    rows = [["Where is my parcel?", "billing"], *ROWS]
    assert examples(load(saved([["Q1", "Q2"], *rows]))) == rows


@pytest.mark.parametrize("other", ["label", "Team"])
def test_a_long_question_is_shortened_and_can_still_be_named(other, saved):
    question = "Thinking about the last time that you wrote to us, " * 5 + "what went wrong?"
    loaded = load(saved([[question, other], *ROWS]), kinds={question: "text"})
    assert examples(loaded) == ROWS
    (name,) = loaded.kinds
    assert (len(name), name[-16:]) == (200, "what went wrong?")
    assert "shortened" in loaded.notes


def test_a_first_row_that_might_be_a_header_is_never_an_example_in_silence():
    loaded = load(delimited([["Tell us what went wrong today", "Team"], *ROWS]))
    assert loaded.layout.header or "If it names the columns" in loaded.notes


@pytest.mark.parametrize("wrap", ['="{}"', '"=""{}"""'])
@pytest.mark.parametrize("separator", ",;\t")
def test_excels_wrapped_cells_are_their_text(wrap, separator):
    lines = [f"{text}{separator}{wrap.format('007')}{separator}{label}\n" for text, label in ROWS]
    loaded = load(separator.join(["text", "branch", "label\n"]) + "".join(lines))
    assert (loaded.table[0], loaded.kinds["branch"]) == ([TEXTS[0], "007", "billing"], "category")


@pytest.mark.parametrize("index", [[40, 7, 512, 0, 33, 2], [0, 1, 2, 0, 1, 2], list("uvwxyz")])
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_nameless_index_is_no_feature(index, format):
    rows = [[name, *row] for name, row in zip(index, ROWS, strict=True)]
    loaded = load(SAVERS[format]([["", "said", "team"], *rows]))
    assert (loaded.kinds, examples(loaded)) == ({"column 1": "ignore", "said": "text"}, ROWS)


@pytest.mark.parametrize("format", ["csv", "semicolons", "tsv", "xlsx"])
def test_rs_row_names_have_no_cell_in_the_header(format):
    rows = [[number, *row] for number, row in enumerate(ROWS, 1)]
    assert examples(load(SAVERS[format]([["text", "label"], *rows]))) == ROWS


def test_texts_that_all_lack_their_quotes_are_not_taken_for_row_names():
    loaded = load("text,label\nHi, my bill,a\nWell, it broke,b\nSo, refund me,a\n")
    assert len(loaded.bad) == 3


def test_rs_spaces_separate_quoted_texts_and_bare_numbers():
    loaded = load(
        '"said" "seats" "team"\n"a \\"fine\\" day, really" 3 "x"\n"so it goes" NA "y"\n"no" 5 "x"\n'
    )
    assert loaded.table[:2] == [['a "fine" day, really', "3", "x"], ["so it goes", None, "y"]]


def with_choices(cells):
    return [
        ["text", "heard", "label"],
        *([t, cell, label] for (t, label), cell in zip(ROWS, cells, strict=True)),
    ]


def test_several_choices_in_a_cell_are_no_decimals(saved):
    cells = ["1,2", "3", "2,4,5", "1", "1,3", "2"]
    loaded = load(saved(with_choices(cells)))
    assert loaded.kinds["heard"] == "text"
    assert [row.cells[list(loaded.kinds).index("heard")] for row in loaded.rows] == cells


def test_pairs_that_could_be_choices_or_decimals_are_asked_about():
    assert (
        "If it lists two choices" in load(delimited(with_choices(["1,2", "3", "2,4", "1", "1,3", "2"]))).notes
    )
    assert load(delimited(with_choices(["1,5", "3", "2,5", "1", "4,5", "2"]))).notes == ""


def test_a_survey_that_nobody_answered_has_no_examples():
    for header in (SURVEYS["qualtrics"], SURVEYS["surveymonkey"], TICK_BOXES[:2]):
        with pytest.raises(Refusal, match="has no examples"):
            load(delimited(header))


@pytest.mark.parametrize(("name", "kind"), [("sent", "date"), ("Updated at", "date"), ("salary", "number")])
def test_a_spreadsheets_counts_of_days_are_dates_under_a_dates_name(name, kind):
    rows = [[45365 + place // 2, *row] for place, row in enumerate(ROWS)]
    assert load(delimited([[name, "text", "label"], *rows])).kinds[name] == kind


TICK_BOXES = [
    ["Respondent ID", "How did you reach us?", "", "", "Team"],
    ["", "Phone", "Mail", "Chat", "Response"],
    *([900 + n, "Phone" * (n % 2), "Mail" * (n < 4), "Chat" * (n == 1), LABELS[n]] for n in range(6)),
]


@pytest.mark.parametrize("format", ["csv", "semicolons", "xlsx"])
def test_each_tick_box_is_a_column_named_by_its_question_and_its_answer(format):
    loaded = load(SAVERS[format](TICK_BOXES))
    boxes = {f"How did you reach us? - {box}": "category" for box in ("Phone", "Mail", "Chat")}
    assert loaded.kinds == {"Respondent ID": "ignore", **boxes}
    assert [row.label for row in loaded.rows] == LABELS


def test_a_survey_of_nothing_but_tick_boxes_has_its_second_row_in_the_header():
    assert len(load(delimited(row[:4] for row in TICK_BOXES), unlabelled=True).rows) == 6


def test_a_tick_box_keeps_the_plain_name_that_a_dataset_has_for_it():
    expected = (Column("How did you reach us?", "category"), Column("column 3", "category"))
    names = load(delimited(TICK_BOXES), expected=expected).layout.names
    assert names[1:4] == ("How did you reach us?", "column 3", "How did you reach us? - Chat")


def test_the_questions_above_wide_grids_are_found_below_a_title():
    content = (FIXTURES / "inputs" / "survey-with-wide-grids.csv").read_text(encoding="utf-8")
    layout = load("Survey of May\n\n" + content).layout
    assert (layout.label, layout.names[5]) == ("Which region?", "Rank these from 1 to 6 - Price")


def test_a_first_example_with_remarks_beside_it_is_no_header():
    rows = [[*ROWS[0], "ask Ann"], [*ROWS[1], "done"], *([*row, ""] for row in ROWS[2:])]
    assert examples(load(delimited([["text", "label", ""], *rows]))) == ROWS
