"""What becomes of a question's model once that question, or the one before it, is removed."""

import pytest
from django.urls import reverse

from classifier.errors import Refusal
from classifier.models import Inbox, PublicForm, Role, Submission
from classifier.services.classifiers import training
from classifier.services.data.questions import questions
from classifier.services.inbox import rules
from tests.support import api, projects


def test_a_removed_questions_model_starts_no_inbox_that_nobody_would_find(team, survey, sentiment, editor):
    questions.remove(sentiment.question, user=None)
    sent = api.caller(team, Role.EDITOR)("post", "/models/survey/submissions", {"text": "awful"})
    assert "“Sentiment” has been removed" in sent.json()["error"]["message"]
    published = editor.post(reverse("form_settings", args=[sentiment.pk]), {"title": "Write"}, follow=True)
    assert "so it has no inbox" in published.text
    assert not any(table.objects.exists() for table in (Inbox, PublicForm, Submission))


def test_a_question_stays_while_its_inbox_is_only_being_set_up(sentiment):
    rules.add(sentiment, ["solicitor"], "Bad", user=None)
    with pytest.raises(Refusal, match="cannot be removed"):
        questions.remove(sentiment.question, user=None)


def test_a_removed_questions_model_is_named_before_a_deletion_and_asks_for_no_examples(
    survey, sentiment, editor
):
    evaluation = reverse("evaluation", args=[sentiment.pk])
    add_examples = reverse("write_examples", args=[survey.pk])
    assert add_examples in editor.get(evaluation).text
    questions.remove(sentiment.question, user=None)
    assert add_examples not in editor.get(evaluation).text
    assert "API calls to it will fail" in editor.get(reverse("delete_dataset", args=[survey.pk])).text


def test_a_question_that_becomes_the_first_goes_on_with_its_model(survey):
    model = projects.trained(survey, "Urgency")
    questions.remove(survey.first_question, user=None)
    questions.remove(survey.first_question, user=None)
    assert training.start(survey, user=None).classifier == model
