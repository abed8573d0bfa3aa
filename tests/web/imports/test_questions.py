"""Saying on the preview which questions a file answers."""

from html.parser import HTMLParser

import pytest

from classifier.models import Dataset
from tests.services.files.tickets import TICKETS, answers_of, shown_kinds
from tests.support import build
from tests.tabular.questions.surveys import CODED, THEMES, listed, ticked
from tests.web.imports.test_imports import preview_of


class Controls(HTMLParser):
    """What a browser would send for a page's inputs and lists."""

    def __init__(self, html):
        super().__init__()
        self.values = {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "input" and "name" in given:
            self.values[given["name"]] = given.get("value", "")
        elif tag == "select":
            self.list = given["name"]
        elif tag == "option" and ("selected" in given or self.list not in self.values):
            self.values[self.list] = given["value"]


@pytest.fixture
def imported(signed_in):
    """Uploads rows, makes each change on the preview in turn, and presses Import."""
    client = signed_in("editor")

    def walk(rows, *changes, into=None):
        url = preview_of(client, build.as_csv(rows), f"?dataset={into.pk}" if into else "")
        page = client.get(url)
        for change in [*changes, {"import": ""}]:
            assert page.context["problem"] is None
            controls = Controls(page.text).values
            assert change.keys() - {"import"} <= controls.keys()
            page = client.post(url, controls | change)
        build.run_jobs()
        return Dataset.objects.ready().get()

    return walk


def test_a_coded_survey_opens_as_two_questions_and_says_what_a_blank_means(signed_in):
    client = signed_in("editor")
    page = client.get(preview_of(client, build.as_csv(ticked())))
    assert "The file answers 2 questions" in page.text
    assert "No label applies to 1 of those rows." in page.text
    assert [use.name for use in page.context["uses"]] == ["Comment", "Themes", "Sentiment"]


def test_the_tick_columns_question_can_be_named_and_blanks_left_unanswered(imported):
    answers = answers_of(imported(ticked(), {"name_1": "Topics"}, {"blank": "unanswered"}))
    assert list(answers) == ["Topics", "Sentiment"]
    assert answers["Topics"] == [tuple(sorted(themes)) or None for themes in CODED]


def test_one_choice_makes_all_the_tick_columns_features(imported):
    dataset = imported(ticked(), {"group_1": "category"})
    assert (list(answers_of(dataset)), list(shown_kinds(dataset))) == (["Sentiment"], ["Comment", *THEMES])


def test_two_choices_make_a_run_of_columns_a_question_and_one_more_adds_or_drops_a_column(imported):
    ends = {"ticks_from": "1"}, {"ticks_to": "5"}
    changes = *ends, {"role_6": "ticks:1"}, {"role_1": "ignore"}
    dataset = imported(ticked("yes", "no", after=("label", "ababab")), *changes)
    label, themes = dataset.shown_questions
    assert (label.name, {each.name for each in themes.labels.all()}) == ("label", set(THEMES[1:]))


def test_a_column_can_be_made_another_question_of_either_sort(imported):
    rows = [[*row, label] for row, label in zip(listed(), ["label", *"ababab"], strict=True)]
    dataset = imported(rows, {"role_1": "several"}, {"role_2": "label"})
    sorts = [(each.name, each.several) for each in dataset.shown_questions]
    assert sorts == [("label", False), ("Themes", True), ("Sentiment", False)]


@pytest.mark.parametrize(("choice", "names"), [("Queue", ["Queue"]), ("Urgency", ["Queue", "Urgency"])])
def test_an_appended_column_can_answer_the_old_question_or_a_new_one(imported, team, choice, names):
    dataset = build.dataset(team, TICKETS, label="Queue")
    imported(
        [("Title", "Urgency"), ("help me now", "high")], {"target": "1"}, {"name_1": choice}, into=dataset
    )
    answers = answers_of(dataset)
    assert (list(answers), answers[choice][-1]) == (names, ("high",))
