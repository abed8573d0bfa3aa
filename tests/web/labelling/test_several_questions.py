from collections import Counter
from types import SimpleNamespace

import pytest
from django.urls import reverse
from django.utils import timezone

from classifier.models import Claim
from classifier.services.data import examples, labels
from classifier.services.data.questions import answers, questions
from classifier.services.review import labelling
from tests.support import projects
from tests.support.datasets import example


@pytest.fixture
def survey(team):
    """Examples 25 and 26 have no answers."""
    dataset = projects.survey(team)
    examples.add(dataset, [(["awful price and bill"], None), (["lovely staff"], None)], user=None)
    sentiment, themes, urgency = dataset.shown_questions
    return SimpleNamespace(dataset=dataset, sentiment=sentiment, themes=themes, urgency=urgency)


@pytest.fixture
def step(survey, signed_in):
    address = reverse("labelling", args=[survey.dataset.pk])
    clients = {name: signed_in(name) for name in ("labeller", "editor")}
    return lambda query="", who="labeller", **data: clients[who].post(address + query, data, follow=True)


def sheet(page, answered):
    """What a browser sends for the page's sheet, with these labels ticked."""
    data = {"seen": page.context["example"].pk, "sheet": "on"}
    for part in page.context["sheet"].parts:
        keys = dict(part.question.labels.values_list("name", "pk"))
        data[f"{part.question.key}_typed"] = ""
        data[part.question.key] = [keys.get(name, name) for name in answered.get(part.question, [])]
    return data


def stored(survey, number=25):
    row = example(survey.dataset, number)
    return [answers.Reader(question).answer(row) for question in survey.dataset.shown_questions]


def test_one_pass_answers_every_question_as_one_revision_with_one_undo(survey, step):
    revision = survey.dataset.revision
    data = sheet(step(), {survey.sentiment: ["Bad"], survey.themes: ["Price", "Staff"]})
    page = step(**data | {f"{survey.urgency.key}_typed": " urgent"})
    assert stored(survey) == [("Bad",), ("Price", "Staff"), ("Urgent",)]
    assert (page.context["last"].revision, page.context["example"].number) == (revision + 1, 26)
    assert step(undo=revision + 1).context["example"].number == 25
    assert stored(survey) == [None, None, None]


def test_a_question_that_is_left_waits_for_others_but_not_for_that_person(survey, step):
    page = step(**sheet(step(), {survey.themes: ["none"]}))
    page = step(**sheet(page, {}))
    assert stored(survey) == [None, (), None]
    assert (page.context["example"], page.context["skipped"]) == (None, 2)
    theirs = step(who="editor").context["sheet"]
    assert [part.question for part in theirs.parts] == [survey.sentiment, survey.urgency]
    assert step(bring_back="on").context["example"].number == 26


def test_skipping_in_one_question_skips_no_other(survey, step):
    only = f"?question={survey.urgency.pk}"
    step(only, seen=step(only).context["example"].pk, skip="on")
    Claim.objects.all().delete()
    assert step(f"?question={survey.themes.pk}").context["example"].number == 25


def test_a_mistake_gives_the_sheet_back_with_its_ticks(survey, step):
    page = step(**sheet(step(), {survey.sentiment: ["Bad"], survey.themes: ["Price", "none"]}))
    assert "and not both" in page.text
    assert f'value="{survey.sentiment.labels.get(name="Bad").pk}" checked' in page.text
    assert stored(survey) == [None, None, None]


def test_a_label_of_another_question_is_refused_and_a_renamed_one_is_followed(survey, step):
    first = step()
    stray = str(survey.urgency.labels.first().pk)
    assert "not one of this question" in step(**sheet(first, {survey.themes: [stray]})).text
    data = sheet(first, {survey.themes: ["Price"]})
    labels.rename(survey.themes, ["Price"], "Cost", user=None)
    step(**data)
    assert stored(survey) == [None, ("Cost",), None]


@pytest.mark.parametrize("in_history", [False, True])
def test_two_people_answer_different_questions_and_one_undoes(survey, step, signed_in, in_history):
    mine = step()
    Claim.objects.update(expires=timezone.now())
    only = f"?question={survey.urgency.pk}"
    theirs = step(only, who="editor").context["example"]
    revision = (
        step(**sheet(mine, {survey.sentiment: ["Bad"], survey.themes: ["Price"]})).context["last"].revision
    )
    step(only, who="editor", seen=theirs.pk, asked=survey.urgency.pk, typed="Urgent")
    assert stored(survey) == [("Bad",), ("Price",), ("Urgent",)]
    if in_history:
        signed_in("labeller").post(reverse("undo", args=[survey.dataset.pk, revision]))
    else:
        step(undo=revision)
    assert stored(survey) == [None, None, ("Urgent",)]
    assert [question.unanswered for question in survey.dataset.shown_questions] == [2, 2, 1]


def test_where_someone_answered_first_theirs_stands_and_the_rest_is_saved(survey, step, cast):
    page = step()
    examples.relabel(example(survey.dataset, 25), {survey.sentiment: ["Good"]}, user=cast.editor)
    page = step(**sheet(page, {survey.sentiment: ["Bad"], survey.themes: ["Price"]}))
    assert "Someone answered “Sentiment” for example 25 first" in page.text
    assert stored(survey) == [("Good",), ("Price",), None]


def test_each_questions_model_suggests_and_nothing_is_stored_unless_taken(survey, step):
    for name in ("Sentiment", "Themes"):
        projects.trained(survey.dataset, name, preset="textbook")
    examples.delete(example(survey.dataset, 26), user=None)
    page = step(f"?question={survey.themes.pk}")
    assert page.context["example"].number == 25
    page = step()
    advice = [part.advice for part in page.context["sheet"].parts]
    assert [each and [label.name for label in each.suggested] for each in advice] == [
        ["Bad"],
        ["Price"],
        None,
    ]
    assert page.text.count(" checked") == page.text.count('value="" checked')
    step(**sheet(page, {survey.urgency: ["Normal"]}))
    assert stored(survey) == [None, None, ("Normal",)]


def test_an_earlier_pass_does_not_decide_the_origin_of_a_later_question(survey, cast):
    dataset = survey.dataset
    examples.add(dataset, [([f"lovely {n}"], None) for n in range(8)], user=None)
    version = projects.trained(dataset, "Sentiment", preset="textbook").live

    def work_through(given, version):
        origins = []
        for _ in range(10):
            held = labelling.take_next(dataset, cast.labeller, version)
            row = examples.relabel(held, given, user=cast.labeller)
            origins.append(tuple(answers.origin_in(row, question) for question in given))
        return Counter(origins)

    first = work_through({survey.sentiment: ["Good"], survey.themes: [], survey.urgency: ["Normal"]}, version)
    assert first == {("hard",) * 3: 8, ("drawn",) * 3: 2}
    assert labelling.take_next(dataset, cast.labeller, version) is None
    later = questions.add(dataset, "Language", several=False, user=None).question
    picked = examples.relabel(example(dataset, 25), {later: ["English"]}, user=None)
    assert answers.origin_in(picked, later) == "picked"
    assert work_through({later: ["English"]}, None) == {("drawn",): 10}


def test_another_datasets_question_is_not_found(survey, movies, step):
    assert step(f"?question={movies.first_question.pk}").status_code == 404
