"""Files with several questions, and questions with several labels."""

import json

import polars as pl
import pytest

from classifier.errors import Refusal
from classifier.tabular import Asked, Choices
from classifier.tabular.answers import label_lists
from tests import public_data
from tests.tabular.files import json_lines, load, load_path, parquet_of
from tests.tabular.questions.surveys import CODED, SENTIMENTS, THEMES, listed, ticked
from tests.tabular.tickets import LABELS, TEXTS, delimited

SURVEY = {"Themes": CODED, "Sentiment": SENTIMENTS}


def with_labels(cells, name="label"):
    return delimited([["text", name], *([f"this is message {n}", cell] for n, cell in enumerate(cells))])


@pytest.mark.parametrize(("on", "off"), [(1, ""), (1, 0), ("Yes", "No"), ("x", ""), (True, False), ("✓", "")])
def test_a_column_for_each_theme_beside_a_sentiment_is_two_questions(on, off, saved):
    loaded = load(saved(ticked(on, off)))
    themes = [tuple(sorted(each, key=THEMES.index)) for each in loaded.answers["Themes"]]
    assert (themes, loaded.answers["Sentiment"], loaded.features) == (CODED, SENTIMENTS, ["Comment"])


@pytest.mark.parametrize("names", ["theme_{}", "Theme: {}", "theme - {}", "Theme [{}]"])
def test_what_the_columns_names_share_names_the_question(names):
    question, _ = load(delimited(ticked(names=map(names.format, THEMES)))).layout.questions
    assert (question.name.lower(), list(question.ticked_labels)) == ("theme", THEMES)


def test_themes_with_starts_of_their_own_stay_one_question():
    names = ["Staff - rude", "Staff - slow", "topic_change", "Price - high", "how_long", "how_much"]
    assert list(load(delimited(ticked(names=names))).layout.questions[0].ticked_labels) == names


@pytest.mark.parametrize("neighbour", [("Region", ["North", "South"] * 3), ("Would you return?", [1, 0] * 3)])
def test_another_column_beside_the_themes_stays_a_feature(neighbour):
    loaded = load(delimited(ticked(after=neighbour)))
    assert (list(loaded.answers.values()), loaded.features) == ([CODED], ["Comment", neighbour[0]])


def test_themes_that_are_not_asked_about_are_not_learnt_from():
    assert load(delimited(ticked()), label="Sentiment").features == ["Comment"]
    assert load(delimited(listed()), label="Sentiment").features == ["Comment"]
    assert load(delimited(ticked()), label="Sentiment", kinds={"Price": "category"}).features[1] == "Price"


def test_a_survey_tools_boxes_under_a_two_row_header_are_a_question():
    boxes = [[theme if theme in themes else "" for theme in THEMES] for themes in CODED]
    header = [["Tell us more", "What is it about?", *[""] * 5], ["Open-Ended Response", *THEMES]]
    loaded = load(delimited([*header, *([text, *row] for text, row in zip(TEXTS, boxes, strict=True))]))
    assert loaded.answers == {"What is it about?": CODED}


@pytest.mark.parametrize("repeats_heading", [True, False])
@pytest.mark.parametrize("has_two_rows", [True, False])
def test_ticks_are_found_under_either_header(repeats_heading, has_two_rows):
    header, *rows = ticked()
    if repeats_heading:
        rows = [[name if cell == 1 else cell for name, cell in zip(header, row, strict=True)] for row in rows]
    two_rows = [["Comment", "Themes", *[""] * 5, "Sentiment"], ["", *THEMES, ""]]
    assert load(delimited([*(two_rows if has_two_rows else [header]), *rows])).answers == SURVEY


@pytest.mark.parametrize("name", ["Theme {}", "Q4_{}"])
def test_numbered_columns_that_hold_their_labels_are_a_question(name):
    boxes = [[theme if theme in themes else "" for theme in THEMES] for themes in CODED]
    rows = [[text, *row] for text, row in zip(TEXTS, boxes, strict=True)]
    loaded = load(delimited([["Comment", *map(name.format, range(1, 7))], *rows]))
    assert list(loaded.answers.values()) == [CODED]


def test_a_cell_that_is_no_tick_makes_a_bad_row():
    rows = ticked()
    rows[3][1] = "maybe"
    (bad,) = load(delimited(rows)).bad
    assert str(bad).startswith("line 4: in column “Price”, “maybe” is no tick")


@pytest.mark.parametrize("separator", [";", "; ", "|", "\n", ", ", "#"])
def test_a_list_of_themes_beside_a_sentiment_is_two_questions(separator, saved):
    loaded = load(saved(listed(separator)))
    assert (loaded.answers, loaded.features) == (SURVEY, ["Comment"])


@pytest.mark.parametrize("spell", [json.dumps, repr, lambda labels: json.dumps({"choices": labels})])
def test_a_list_may_be_written_as_a_program_writes_it(spell):
    labels = [("it's late", "a, b"), (), ("c",)]
    assert load(with_labels([spell(list(each)) for each in labels])).answers == {"label": labels}


def test_a_label_may_hold_a_comma_in_a_list_with_semicolons():
    loaded = load(with_labels(["Price, value;Staff", "Staff", "Price, value", "Staff, Web", "Web"]))
    expected = [("Price, value", "Staff"), ("Staff",), ("Price, value",), ("Staff", "Web"), ("Web",)]
    assert loaded.answers == {"label": expected}


@pytest.mark.parametrize(
    "dump", [lambda items: json_lines(*items), lambda items: parquet_of(pl.DataFrame(items))]
)
def test_a_formats_own_lists_are_never_cut(dump):
    labels = [("a;b",), ("a", "b"), (), ("b",)]
    items = [{"id": n, "text": TEXTS[n], "label": list(each)} for n, each in enumerate(labels)]
    assert load(dump(items)).answers == {"label": labels}


def test_doccanos_marked_spans_are_no_labels():
    loaded = load(
        json_lines({"text": "in Oslo", "label": [[3, 7, "PLACE"]]}), questions=(Asked("label", several=True),)
    )
    assert "is not a plain list of labels" in loaded.bad[0].reason


def test_fasttext_may_give_a_line_several_labels():
    assert load("__label__a one\n__label__a __label__b two\n").answers == {"label": [("a",), ("a", "b")]}


def test_each_of_label_studios_questions_is_one():
    def task(text, *annotations):
        results = [
            [{"from_name": name, "value": {"choices": chosen}} for name, chosen in each.items()]
            for each in annotations
        ]
        return {"data": {"text": text}, "annotations": [{"result": result} for result in results]}

    tasks = [
        task(TEXTS[0], {"topics": ["a", "b"], "tone": ["calm"]}),
        task(TEXTS[1], {"tone": ["cross"]}),
        task(TEXTS[2]),
        task(
            TEXTS[3], {"topics": ["a", "b"]}, {"topics": ["a", "b"]}, {"topics": ["a", "c"], "tone": ["calm"]}
        ),
    ]
    loaded = load(json.dumps(tasks))
    assert loaded.answers == {
        "tone": ["calm", "cross", None, "calm"],
        "topics": [("a", "b"), (), None, ("a", "b")],
    }


@pytest.mark.parametrize(
    "cells",
    [
        ["Bug, minor", "Bug, major", "Wish, minor", "Wish, major"],
        ["Hardware|Printer", "Hardware", "Software|Printer", "Software|Mail"],
        ["1", "1,5", "5", "2"],
        ["C#", "F#", "C", "C#"],
        ["a", "b"] * 100 + ["a;b"],
    ],
)
def test_a_separator_alone_does_not_make_lists(cells):
    assert load(with_labels(cells)).answers == {"label": cells}


@pytest.mark.parametrize(
    ("names", "label"),
    [
        (THEMES, "label"),
        (THEMES, "churn"),
        ([f"has_{theme}" for theme in THEMES], "Sentiment"),
    ],
)
def test_yes_or_no_features_beside_a_text_stay_features(names, label):
    loaded = load(delimited(ticked("yes", "no", names, (label, LABELS))))
    assert (loaded.answers, loaded.features) == ({label: LABELS}, ["Comment", *names])


def test_yes_or_no_columns_in_a_table_with_no_text_stay_features():
    rows = [[age, *row[1:]] for age, row in zip(["Age", 31, 45, 27, 52, 38, 64], ticked(1, 0), strict=True)]
    assert load(delimited(rows)).features == ["Age", *THEMES]


def test_a_few_yes_or_no_columns_among_other_facts_are_no_question():
    rows = [
        [row[0], n, *row[1:4]] for n, row in zip(["Age", 31, 45, 27, 52, 38, 64], ticked(1, 0), strict=True)
    ]
    assert load(delimited(rows)).features == ["Comment", "Age", "Price", "Staff"]


def test_categories_that_were_spread_out_stay_features():
    names = ["day_mon", "day_tue", "day_wed", "via_web", "via_mail", "via_chat"]
    marks = [[int(n % 3 == at) for at in range(3)] + [int(n // 2 == at) for at in range(3)] for n in range(6)]
    rows = [[text, *row, mood] for text, row, mood in zip(TEXTS, marks, SENTIMENTS, strict=True)]
    assert load(delimited([["text", *names, "sentiment"], *rows])).features == ["text", *names]


def test_a_second_category_or_a_list_of_tags_is_no_question_unasked():
    rows = [[*row, label] for row, label in zip(listed(), ["label", *LABELS], strict=True)]
    assert load(delimited(rows)).features == ["Comment", "Themes", "Sentiment"]


def test_questions_can_be_asked_for_by_name():
    asked = (
        Asked("Sentiment"),
        Asked(ticks=(("Price", "Staff"), ("Returns", "Returns")), several=True, name="Some"),
    )
    choices = Choices.from_json(json.loads(json.dumps(Choices(questions=asked).to_json())))
    loaded = load(delimited(ticked()), questions=choices.questions)
    some = [("Price", "Staff"), (), (), ("Staff", "Returns"), (), ("Price",)]
    assert (list(loaded.answers.items()), loaded.features) == (
        [("Sentiment", SENTIMENTS), ("Some", some)],
        ["Comment"],
    )


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ([Asked("Themes"), Asked("themes", several=True)], "given to two questions"),
        ([Asked("Themes"), Asked("Sentiment"), Asked("Comment")], "Leave at least one"),
        ([Asked("Themes", name="sentiment"), Asked("Sentiment")], "both called"),
        ([Asked("Topics", several=True)], "There is no column “Topics”"),
    ],
)
def test_questions_that_cannot_be_are_refused(asked, said):
    with pytest.raises(Refusal, match=said):
        load(delimited(listed()), questions=tuple(asked))


@pytest.mark.parametrize(
    "labels", [[], ["a", "b, c"], ["a;b"], ["(none)"], ["[a]"], ["[a", "b]"], [" a"], ["a|b", "c\nd"], ["'"]]
)
def test_a_written_list_reads_back_the_same(labels):
    assert label_lists.Splitter().labels(label_lists.as_text(labels)) == labels


def test_public_messages_with_several_intents_are_read_whole():
    name = "several-labels/nlupp_banking/train.csv"
    expected = [tuple(dict.fromkeys(filter(None, row["label"].split(";")))) for row in public_data.rows(name)]
    assert load_path(public_data.path(name)).answers == {"label": expected}
