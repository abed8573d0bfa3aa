"""Whether a blank means that no label applies, or that nobody has looked."""

import pytest

from tests.tabular.files import json_lines, load
from tests.tabular.tickets import delimited

CODED = ["a;b", "b", "", "a", "b;c", "c", "a", "b", "a", "c"]
READ = [tuple(filter(None, cell.split(";"))) for cell in CODED]


def themes(cells, moods=None, **choices):
    rows = [[f"this is message {n}", cell, *(moods or [])[n : n + 1]] for n, cell in enumerate(cells)]
    return load(delimited([["text", "themes", *(["sentiment"] if moods else [])], *rows]), **choices)


def test_a_long_blank_tail_is_not_yet_answered_even_past_the_first_rows():
    loaded = themes(CODED * 220 + [""] * 5_300)
    assert loaded.answers["themes"] == READ * 220 + [None] * 5_300
    assert "5,300 counted as not yet answered, and 220 as having no label" in loaded.late_warnings[0]


@pytest.mark.parametrize(("blanks", "meant"), [(19, ()), (20, None), (450, None)])
@pytest.mark.parametrize("before", [0, 19, 20, 498])
def test_a_long_run_of_blanks_is_not_yet_answered_wherever_it_falls(before, blanks, meant):
    loaded = themes(CODED * before + [""] * blanks + CODED * 3)
    assert loaded.answers["themes"] == READ * before + [meant] * blanks + READ * 3


def test_a_row_whose_other_question_is_blank_too_is_not_yet_answered():
    loaded = themes([*CODED, "", "a"], [*["good", "bad"] * 5, "", ""])
    assert loaded.answers["themes"] == [*READ, None, ("a",)]


def test_a_few_rows_that_were_picked_out_leave_the_rest_unanswered():
    answers = themes(["a;b", "", "", "", "", "b", "", "", "", ""] * 10).answers["themes"]
    assert set(answers) == {("a", "b"), ("b",), None}


def test_a_file_with_its_own_way_to_say_none_leaves_blanks_unanswered():
    assert themes(["a;b", "(none)", "", "b"]).answers["themes"] == [("a", "b"), (), None, ("b",)]
    items = [{"text": "some words", "labels": each} for each in (["a", "b"], [], None, ["b"])]
    assert load(json_lines(*items)).answers["labels"] == [("a", "b"), (), None, ("b",)]


def test_doccanos_empty_lists_at_the_end_are_not_yet_answered():
    items = [{"text": "some words", "label": list(each)} for each in [*READ, *[()] * 30]]
    assert load(json_lines(*items)).answers["label"] == READ + [None] * 30


@pytest.mark.parametrize(("blank", "meant"), [("none", ()), ("unanswered", None)])
def test_the_user_can_say_what_a_blank_means(blank, meant):
    answers = themes(CODED + [""] * 30, blank=blank).answers["themes"]
    assert [answers[2], *answers[10:]] == [meant] * 31
