"""The table, an example's page, the history, labels and duplicates of a dataset with several questions."""

import pytest
from django.urls import reverse

from classifier.services.data import duplicates, examples, labels
from classifier.services.data.questions import questions
from tests.support import projects
from tests.support.datasets import example
from tests.support.projects import answers_to, sizes_of


@pytest.fixture
def survey(team):
    return projects.survey(team)


@pytest.fixture
def visit(survey, signed_in):
    """Gets one of the survey's pages as an editor or, given data, posts to it."""
    client = signed_in("editor")

    def call(route, *args, data=None, **query):
        address = reverse(route, args=[survey.pk, *args], query=query)
        return client.get(address) if data is None else client.post(address, data, follow=True)

    return call


def test_the_table_filters_by_any_question(survey, visit):
    _, themes, urgency = survey.shown_questions
    examples.relabel(example(survey, 24), {urgency: None}, user=None)

    def numbers(**query):
        return [row.number for row in visit("examples", **query).context["found"].examples]

    assert numbers(label=themes.labels.get(name="Price").pk) == [5, 6, 7, 8, 17, 18, 19, 20]
    assert numbers(label=f"empty-{themes.pk}") == [1, 2, 3, 4]
    assert numbers(label="none", question=urgency.pk) == [24]
    assert numbers(label="none") == []
    assert visit("examples").text.count(">no label applies<") == 4


@pytest.mark.parametrize(
    ("action", "left"),
    [
        ("relabel", ("Staff",)),
        ("add", ("Price", "Staff")),
        ("remove", ("Price",)),
        ("none", ()),
        ("unlabel", None),
    ],
)
def test_many_are_relabelled_in_one_question(survey, visit, action, left):
    sentiment, themes, _ = survey.shown_questions
    price = themes.labels.get(name="Price").pk
    data = {"action": action, "question": themes.pk, "new_label": "staff", "everything": "on"}
    assert "8 examples?" in visit("change_examples", data=data, label=price).text
    visit("change_examples", data=data | {"revision": survey.revision, "size": 8}, label=price)
    assert {answers_to(themes)[number] for number in (5, 17)} == {left}
    assert (answers_to(themes)[13], sizes_of(sentiment)) == (("Waiting",), {"Good": 12, "Bad": 12})


def test_an_examples_page_edits_every_question_and_its_history_shows_them(survey, visit):
    _, themes, urgency = survey.shown_questions
    typed = {"label": "Bad", f"{themes.key}_typed": "Parking", urgency.key: ""}
    page = visit("example", 1, data={"seen": example(survey, 1).pk, **typed})
    assert [answers_to(each)[1] for each in survey.shown_questions] == [("Bad",), ("Parking",), None]
    assert page.text.count("→") == 3
    visit("add_example", data={"cell0": "new", "label": "", themes.key: "none", urgency.key: "urgent"})
    assert [answers_to(each)[25] for each in survey.shown_questions] == [None, (), ("Urgent",)]


@pytest.mark.parametrize("also_mine", [False, True])
def test_saving_an_example_keeps_an_answer_that_someone_gave_meanwhile(survey, visit, also_mine):
    sentiment, themes, urgency = survey.shown_questions
    seen = example(survey, 1)
    examples.relabel(seen, {themes: ["Price"]} | ({sentiment: ["Mixed"]} if also_mine else {}), user=None)
    page = visit(
        "example", 1, data={"seen": seen.pk, "label": "Bad", themes.key: "none", urgency.key: "Urgent"}
    )
    assert [answers_to(each)[1] for each in (sentiment, themes)] == [
        ("Mixed" if also_mine else "Bad",),
        ("Price",),
    ]
    assert page.context["form"][themes.key].value() == [str(themes.labels.get(name="Price").pk)]


def test_saving_a_page_that_was_opened_before_a_rename_does_not_bring_the_old_name_back(survey, visit):
    urgency = survey.shown_questions[2]
    seen = example(survey, 1)
    labels.rename(urgency, ["Urgent"], "Pressing", user=None)
    visit("example", 1, data={"seen": seen.pk, "label": "Bad", urgency.key: "Urgent"})
    assert sizes_of(urgency) == {"Pressing": 12, "Normal": 12}


def test_the_labels_page_and_typing_examples_work_for_any_question(survey, visit):
    sentiment, themes, _ = survey.shown_questions
    price, staff, _ = themes.labels.order_by("name")
    boxes = [
        box.name
        for label, box in visit("write_examples", question=themes.pk).context["form"].boxes()
        if label in (price, staff)
    ]
    visit("write_examples", question=themes.pk, data=dict.fromkeys(boxes, "dear and rude"))
    assert (answers_to(themes)[25], answers_to(sentiment)[25]) == (("Price", "Staff"), None)
    visit("dataset_labels", question=themes.pk, data={"labels": [price.pk, staff.pk], "name": "Service"})
    page = visit("offer_label", question=themes.pk, data={"new": "Parking"})
    assert [label.name for label in page.context["labels"]] == ["Parking", "Service", "Waiting"]


def test_a_copy_is_extra_only_if_it_has_no_answer_of_its_own(survey, visit):
    sentiment, themes, urgency = survey.shown_questions
    same = {sentiment: ["Good"], themes: ["Price"]}
    copies = [same, same, same | {urgency: ["Urgent"]}]
    examples.add(survey, [(["a copy"], each) for each in copies], user=None)
    assert [duplicates.report(survey)[key] for key in ("extra", "disagreeing")] == [1, 0]
    examples.add(survey, [(["A copy"], same | {themes: []})], user=None)
    page = visit("duplicates")
    assert (page.context["report"]["disagreeing"], "Add “<bdi>Price</bdi>” to these" in page.text) == (
        1,
        True,
    )
    questions.remove(urgency, user=None)
    visit("delete_duplicates", data={})
    assert sorted(answers_to(themes))[24:] == [25, 27, 28]
