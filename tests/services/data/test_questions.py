import random
from collections import Counter

import pytest

from classifier import bayes
from classifier.errors import Conflict, Refusal
from classifier.models import Example
from classifier.services.classifiers import staleness, training
from classifier.services.data import (
    batches,
    bulk_changes,
    column_edits,
    examples,
    labels,
    large_changes,
    undoing,
)
from classifier.services.data.bulk_changes import Matching, Ticked
from classifier.services.data.questions import answers, questions
from classifier.services.data.searching import Search
from classifier.services.inbox import inboxes
from classifier.services.serving import classifying
from tests.support import build, projects
from tests.support.datasets import example
from tests.support.projects import answers_to, sizes_of
from tests.support.selection import seeds


@pytest.fixture
def survey(team):
    return projects.survey(team)


def names_of(dataset):
    return [question.name for question in dataset.shown_questions]


def trained(question, **options):
    settings = bayes.Settings(preset="textbook")
    job = training.start(question.dataset, question=question, settings=settings, user=None, **options)
    return build.finished(job).classifier


def test_no_label_applies_is_an_answer_and_nobody_has_looked_is_not(survey):
    themes = questions.named(survey, "themes")
    examples.relabel(example(survey, 5), {themes: None}, user=None)
    assert [answers_to(themes)[number] for number in (1, 5, 17)] == [(), None, ("Price", "Staff")]
    themes.refresh_from_db()
    assert (themes.answered, themes.unanswered) == (23, 1)
    assert Search(question=themes.pk, none_applies=True).matches(survey).count() == 4
    assert [row.number for row in Search(question=themes.pk, unlabelled=True).matches(survey)] == [5]


def test_adding_renaming_and_removing_a_question_can_each_be_undone(survey):
    added = questions.add(survey, "Language", several=False, label_names=["English"], user=None)
    renamed = questions.rename(added.question, "Tongue", user=None)
    assert questions.find(survey, "language") == added.question
    removed = questions.remove(questions.named(survey, "Themes"), user=None)
    assert names_of(survey) == ["Sentiment", "Urgency", "Tongue"]
    for change in (removed, renamed, added):
        undoing.undo(change, user=None)
    assert names_of(survey) == ["Sentiment", "Themes", "Urgency"]
    assert sizes_of(questions.named(survey, "Themes")) == {"Price": 8, "Staff": 12, "Waiting": 8}


def test_a_question_and_a_column_cannot_share_a_name(survey):
    with pytest.raises(Refusal, match="already a column"):
        questions.add(survey, "TEXT", several=False, user=None)
    with pytest.raises(Refusal, match="already a question"):
        questions.rename(survey.first_question, "themes", user=None)
    with pytest.raises(Refusal, match="name of a question"):
        column_edits.rename(survey, 0, "Urgency", user=None)


def test_a_removed_question_cannot_come_back_under_a_name_that_was_taken(survey):
    removed = questions.remove(questions.named(survey, "Themes"), user=None)
    questions.add(survey, "Themes", several=False, user=None)
    with pytest.raises(Refusal, match="already a question"):
        undoing.undo(removed, user=None)


def test_the_last_question_and_one_that_sorts_an_inbox_stay(survey):
    sentiment, themes, urgency = survey.shown_questions
    inboxes.start(trained(urgency))
    with pytest.raises(Refusal, match="inbox is sorted by"):
        questions.remove(urgency, user=None)
    questions.remove(sentiment, user=None)
    assert survey.first_question == themes
    with pytest.raises(Conflict, match="has been removed"):
        examples.relabel(example(survey, 1), {sentiment: ["Bad"]}, user=None)


def test_a_question_with_one_label_refuses_two(survey):
    with pytest.raises(Refusal, match="takes one label"):
        examples.relabel(example(survey, 1), {questions.named(survey, "Urgency"): ["a", "b"]}, user=None)


def test_merging_two_labels_counts_an_example_with_both_once_and_undoing_parts_them(survey):
    themes = questions.named(survey, "Themes")
    before = answers_to(themes)
    price = themes.labels.get(name="Price")
    merge = large_changes.make(survey, large_changes.Rename((price.pk,), "Staff"), user=None)
    assert sizes_of(themes) == {"Staff": 16, "Waiting": 8}
    assert Search(label="Staff", question=themes.pk).matches(survey).count() == 16
    undoing.undo(merge, user=None)
    assert answers_to(themes) == before
    assert sizes_of(themes) == {"Price": 8, "Staff": 12, "Waiting": 8}


def test_two_questions_can_have_labels_of_one_name(survey):
    sentiment, _, urgency = survey.shown_questions
    labels.rename(urgency, ["Normal"], "Good", user=None)
    labels.rename(sentiment, ["Good"], "Fine", user=None)
    assert (sizes_of(sentiment), sizes_of(urgency)) == ({"Fine": 12, "Bad": 12}, {"Good": 12, "Urgent": 12})


def test_a_later_question_trains_its_own_model_which_others_changes_leave_current(survey):
    sentiment, _, urgency = survey.shown_questions
    model = trained(urgency)
    assert (model.name, model.question, trained(sentiment).name) == ("survey - Urgency", urgency, "survey")
    assert classifying.answer(model, ["reply immediately"], explain=False)["label"] == "Urgent"
    examples.relabel(example(survey, 1), "Bad", user=None)
    model.dataset.refresh_from_db()
    assert not staleness.drift_since(model.live)
    with pytest.raises(Refusal, match="answers “Urgency”"):
        trained(sentiment, name=model.name)


def test_a_version_reads_its_examples_under_the_names_that_it_learnt(survey):
    urgency = questions.named(survey, "Urgency")
    version = trained(urgency).live
    labels.rename(urgency, ["Normal"], "Urgent", user=None)
    table = batches.table(version.training_examples(), survey.columns, answers.learnt_by(version))
    assert Counter(table.frame["label"]) == {"Normal": 12, "Urgent": 12}


def change_at_random(survey, draw):
    question = draw.choice(survey.shown_questions)
    rows = list(Example.objects.live(survey))
    names = [*sizes_of(question), "New"]
    hows = ["set", "add", "remove", "none"] if question.several else ["set"]
    everything = Matching(Search("awful"), survey.revision, len(rows))
    return draw.choice(
        [
            lambda: examples.relabel(
                draw.choice(rows), {question: draw.choice([None, names[:1]])}, user=None
            ),
            lambda: bulk_changes.relabel(
                question, everything, draw.choice(names), how=draw.choice(hows), user=None
            ),
            lambda: bulk_changes.delete(survey, Ticked([draw.choice(rows).pk]), user=None),
            lambda: labels.rename(question, names[:1], draw.choice(names), user=None),
        ]
    )()


@pytest.mark.parametrize("seed", seeds(3))
def test_tallies_stay_true_and_undoing_every_change_brings_every_answer_back(survey, seed):
    draw = random.Random(seed)
    at_first = [answers_to(question) for question in survey.shown_questions]
    start = survey.revision
    for _ in range(12):
        try:
            change_at_random(survey, draw)
        except Refusal:
            survey.refresh_from_db()
        for question in survey.shown_questions:
            given = [answer for answer in answers_to(question).values() if answer is not None]
            assert sizes_of(question) == Counter(name for answer in given for name in answer)
            assert (question.answered, question.unanswered) == (len(given), survey.size - len(given))
    for change in list(survey.changes.filter(revision__gt=start).order_by("-revision")):
        undoing.undo(change, user=None)
    assert [answers_to(question) for question in survey.shown_questions] == at_first
