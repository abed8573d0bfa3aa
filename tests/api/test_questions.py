import pytest

from classifier.models import Dataset, Role
from classifier.services.data import labels
from tests.support import projects
from tests.support.api import caller, fault

EXAMPLES = "/datasets/survey/examples"


@pytest.fixture
def survey(team):
    return projects.survey(team)


@pytest.fixture
def call(team):
    return caller(team, Role.EDITOR)


def test_an_example_takes_and_gives_all_its_answers(survey, call):
    item = {
        "text": "a",
        "label": "good",
        "labels": ["staff", "Parking"],
        "questions": {"urgency": {"label": 1}},
    }
    [added] = call("post", EXAMPLES, {"items": [item]}).json()["examples"]
    assert (added["label"], added["labels"]) == ("Good", ["Parking", "Staff"])
    assert added["questions"] == {
        "Sentiment": {"label": "Good"},
        "Themes": {"labels": ["Parking", "Staff"]},
        "Urgency": {"label": "1"},
    }
    body = {"revision": added["revision"], "label": None, "questions": {"Themes": {"labels": []}}}
    changed = call("patch", f"{EXAMPLES}/25", body).json()
    assert list(changed["questions"].values()) == [{"label": None}, {"labels": []}, {"label": "1"}]
    sent_back = {key: changed[key] for key in ("revision", "label", "labels", "questions")}
    assert call("patch", f"{EXAMPLES}/25", sent_back).json() == changed


def test_a_bad_answer_is_named_and_adds_nothing(survey, call):
    for given, field in [
        ({"questions": {"Colour": {"label": "a"}}}, "questions.Colour"),
        ({"questions": {"Themes": {"label": "a"}}}, "questions.Themes.label"),
        ({"questions": {"Urgency": {"labels": ["a"]}}}, "questions.Urgency.labels"),
        ({"questions": {"Urgency": {}}}, "questions.Urgency"),
        ({"labels": [" "]}, "labels"),
        ({"label": "Good", "questions": {"Sentiment": {"label": "Bad"}}}, "questions.Sentiment.label"),
    ]:
        reply = call("post", EXAMPLES, {"items": [{"text": "fine"}, {"text": "a", **given}]})
        assert fault(reply) == (422, f"items.1.{field}")
    assert call("get", "/datasets/survey").json()["examples"] == 24


def test_former_names_filter_and_answer(survey, call):
    labels.rename(survey.shown_questions[1], ["Price"], "Cost", user=None)
    assert (
        call("patch", "/datasets/survey/questions/Themes", {"name": "Topics/2"}).json()["name"] == "Topics/2"
    )

    def numbers(query):
        return [each["number"] for each in call("get", f"{EXAMPLES}?{query}").json()["examples"]]

    call("post", EXAMPLES, {"items": [{"text": "a", "questions": {"Themes": {"labels": ["Price"]}}}]})
    assert numbers("question=Themes&label=Price") == [5, 6, 7, 8, 17, 18, 19, 20, 25]
    assert numbers("question=Themes&none_applies=true") == [1, 2, 3, 4]
    assert numbers("question=Urgency&unlabelled=true") == [25]
    assert call("delete", "/datasets/survey/questions/Topics/2").status_code == 204
    assert fault(call("get", f"{EXAMPLES}?question=Themes")) == (422, "question")


def test_a_dataset_is_created_with_all_its_questions_or_not_at_all(call):
    themes = {"name": "Themes", "several": True, "labels": ["Price"]}
    twice = call("post", "/datasets", {"name": "new", "questions": [themes, {"name": "themes"}]})
    assert (fault(twice), Dataset.objects.exists()) == ((422, "questions.1.name"), False)
    made = call("post", "/datasets", {"name": "new", "questions": [themes, {"name": "Mood"}]}).json()
    assert [(each["name"], each["several"], each["labels"]) for each in made["questions"]] == [
        ("Themes", True, {"Price": 0}),
        ("Mood", False, {}),
    ]
    assert call("delete", "/datasets/new/questions/Mood").status_code == 204
    assert fault(call("delete", "/datasets/new/questions/Themes")) == (422, "question")


def test_a_program_that_answers_one_question_is_not_handed_the_example_for_ever(survey, call):
    call("post", EXAMPLES, {"items": [{"text": "a"}]})

    def take(**body):
        return call("post", "/datasets/survey/queue", body).json()["examples"]

    [taken] = take()
    call("patch", f"{EXAMPLES}/25", {"label": "Good", "revision": taken["revision"]})
    assert take() == take(question="Sentiment") == []
    assert [each["number"] for each in take(question="Themes")] == [25]
