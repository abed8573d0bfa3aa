"""Predictions in the table of examples: seeing, filtering and accepting them, and finding similar ones."""

import html
import re

import pytest
from django.urls import reverse

from classifier.models import Example, Job, Origin, PredictionSet
from classifier.services.classifiers import staleness
from classifier.services.data import examples, labels, large_changes, undoing
from classifier.services.data.questions import answers, questions
from classifier.services.review import own_answers
from tests.support import build, projects
from tests.support.datasets import example
from tests.support.encoders import Toy, using


@pytest.fixture
def survey(team):
    return projects.survey_with_a_pile(team)


@pytest.fixture
def model(survey):
    model = projects.trained(survey, "Sentiment")
    projects.predicted(model)
    return model


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")


def table(client, dataset, **query):
    return client.get(reverse("examples", args=[dataset.pk], query=query))


def numbers(page):
    return [each.number for each in page.context["found"].examples]


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', page.text))


def send(client, page, **data):
    """Post the page's form for changing many, as a browser would."""
    address = html.unescape(re.search(r'id="bulk"[^>]* action="([^"]+)"', page.text)[1])
    return client.post(address, hidden_fields(page) | data, follow=True)


def agree(client, asking, action="accept"):
    return client.post(
        asking.wsgi_request.get_full_path(), hidden_fields(asking) | {"action": action}, follow=True
    )


def accept_all(client, dataset):
    agree(client, send(client, table(client, dataset), action="accept", everything="on"))
    dataset.refresh_from_db()


def accepted(question):
    rows = Example.objects.live(question.dataset).accepted(question)
    return {row.number: answers.Reader(question).answer(row) for row in rows}


def turn_the_model_round(survey):
    examples.add(survey, [(["lovely lovely price bill"], "Bad")] * 30, user=None)
    projects.predicted(projects.trained(survey, "Sentiment"))


def test_the_table_counts_and_filters_by_prediction_through_a_rename(survey, model, editor):
    bad = survey.labels.get(name="Bad")
    labels.rename(survey, ["Bad"], "<b>Poor", user=None)
    page = table(editor, survey, predicted=bad.pk)
    totals = page.context["standing"].totals
    assert [(label.name, size) for label, size in totals.labels] == [("<b>Poor", 2), ("Good", 1)]
    assert (numbers(page), page.context["size"], totals.cannot_tell) == ([26, 27], 2, 1)
    assert "<b>Poor" not in page.text
    assert numbers(table(editor, survey, sure="99")) == [25, 27]
    assert numbers(table(editor, survey, predicted="cannot_tell")) == [28]


@pytest.mark.slow
def test_the_table_says_what_is_missing_or_out_of_date(survey, editor):
    assert "no model has been trained" in table(editor, survey).text
    projects.trained(survey, "Sentiment")
    assert "There are no predictions yet" in table(editor, survey).text
    build.run_jobs()
    assert "New predictions are ready" in editor.get(reverse("predicting", args=[survey.pk])).text
    examples.add(survey, [(["lovely"], None)], user=None)
    assert "1 has no prediction yet" in table(editor, survey).text
    projects.trained(survey, "Sentiment")
    assert "These are out of date" in table(editor, survey).text
    assert "which no longer answers" in editor.get(reverse("example", args=[survey.pk, 25])).text


def test_ticked_rows_get_what_was_shown_unless_a_person_came_first(survey, model, editor):
    page = table(editor, survey, label="none")
    rows = [row.pk for row in page.context["found"].examples]
    turn_the_model_round(survey)
    examples.relabel(example(survey, 26), "Good", user=None)
    examples.edit(example(survey, 27), ["lovely"], None, user=None)
    assert "Accepted 1 prediction" in send(editor, page, action="accept", rows=rows).text
    assert accepted(survey.first_question) == {25: ("Good",)}
    assert example(survey, 26).label == "Good"


@pytest.mark.parametrize("at_once", [100, pytest.param(0, marks=pytest.mark.slow)])
def test_all_that_match_get_what_was_shown_as_one_change(survey, model, editor, monkeypatch, at_once):
    monkeypatch.setattr(large_changes, "MOST_AT_ONCE", at_once)
    page = table(editor, survey, sure="70")
    turn_the_model_round(survey)
    asking = send(editor, page, action="accept", everything="on")
    assert "Accept 3 predictions?" in asking.text
    examples.relabel(example(survey, 26), "Good", user=None)
    agree(editor, asking)
    build.run_jobs()
    assert accepted(survey.first_question) == {25: ("Good",), 27: ("Bad",)}
    assert numbers(table(editor, survey, label="accepted")) == [25, 27]
    undoing.undo(survey.changes.latest("revision"), user=None)
    assert accepted(survey.first_question) == {}


@pytest.mark.slow
def test_nothing_is_changed_by_predictions_that_have_gone(survey, model, editor):
    asking = send(editor, table(editor, survey, sure="70"), action="delete", everything="on")
    PredictionSet.objects.update(is_spare=True)
    assert "the predictions that you saw are gone" in agree(editor, asking, "delete").text
    assert Example.objects.live(survey).count() == 28


def test_several_labels_are_filtered_and_accepted(survey, editor):
    projects.predicted(projects.trained(survey, "Themes"))
    themes = questions.named(survey, "Themes")
    page = table(editor, survey, predicted=themes.labels.get(name="Staff").pk)
    agree(editor, send(editor, page, action="accept", everything="on"))
    assert accepted(themes) == {26: ("Staff", "Waiting")}


@pytest.mark.slow
def test_accepting_everything_leaves_the_next_random_checks(survey, editor):
    examples.add(survey, [(["lovely"], None)] * 16, user=None)
    projects.predicted(projects.trained(survey, "Sentiment"))
    asking = send(editor, table(editor, survey), action="accept", everything="on")
    left = asking.context["left"]
    editor.post(
        asking.wsgi_request.get_full_path(), hidden_fields(asking) | {"action": "accept", "left": left}
    )
    assert len(left) >= 3
    assert set(numbers(table(editor, survey, label="none"))) == {28, *left}


def test_no_model_learns_from_an_accepted_prediction_until_it_is_a_persons(survey, model, editor, cast):
    in_the_queue = example(survey, 27)
    accept_all(editor, survey)
    model.refresh_from_db()
    assert not staleness.drift_since(model.live)
    version = projects.trained(survey, "Sentiment").versions.latest("number")
    assert version.size == sum(version.model.examples) == 24

    editor.post(reverse("confirm_example", args=[survey.pk, 25]), {"seen": example(survey, 25).pk})
    examples.relabel(example(survey, 26), "Good", user=None)
    own_answers.give(in_the_queue, {survey.first_question: ["Good"]}, user=cast.editor)
    assert accepted(survey.first_question) == {}
    assert {example(survey, number).origin for number in (25, 26, 27)} == {Origin.PICKED}
    assert projects.trained(survey, "Sentiment").versions.latest("number").size == 27


def test_undoing_an_acceptance_keeps_what_a_person_has_confirmed(survey, model, editor):
    accept_all(editor, survey)
    change = survey.changes.latest("revision")
    examples.relabel(example(survey, 25), "Good", user=None)
    with pytest.raises(undoing.Collision):
        undoing.undo(change, user=None)
    undoing.undo(change, user=None, later_edits="keep")
    assert [example(survey, number).label for number in (25, 26)] == ["Good", None]


def test_more_like_this_goes_by_words_or_by_meaning(survey, editor):
    examples.add(survey, [(["awful, no hurry"], None)], user=None)
    assert numbers(table(editor, survey, like=27)) == []
    build.run_jobs()
    page = table(editor, survey, like=27)
    assert numbers(page)[:2] == [4, 29]  # These have the same words.
    assert "share its rarer words" in page.text
    assert numbers(table(editor, survey, like=27, label="none")) == [29, 26]
    assert send(editor, page, action="delete", everything="on").context["size"] == len(numbers(page))
    Job.objects.all().delete()
    with using(Toy()):
        table(editor, survey, like=27)
        build.run_jobs()
    page = table(editor, survey, like=27)
    assert "nearest in meaning" in page.text
    assert 29 in numbers(page)[:5]
