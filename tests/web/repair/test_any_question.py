"""The model pages for a later question that takes one label, whose answers are not in `Example.label`."""

import pytest
from django.urls import reverse

from classifier.models import Example
from classifier.services.classifiers import evaluations
from classifier.services.data import examples, labels
from classifier.services.data.questions import questions
from classifier.services.review import kept_labels, suspects
from classifier.services.serving import textbook_comparison
from tests.support import projects

HTMX = {"HX-Request": "true"}


def live(dataset, number=1):
    return Example.objects.live(dataset).get(number=number)


@pytest.fixture
def model(team):
    """Example 1 asks for a reply at once, but its urgency is Normal."""
    dataset = projects.survey(team)
    examples.relabel(live(dataset), {questions.named(dataset, "Urgency"): ["Normal"]}, user=None)
    return projects.trained(dataset, "Urgency")


def states(model):
    return {each.number: each.state for each in suspects.list_suspects(evaluations.held_out(model.live))}


def test_a_count_leads_to_its_examples_and_relabelling_changes_only_that_answer(model, signed_in):
    labeller, dataset = signed_in("labeller"), model.dataset
    query = {"column": 0, "word": "immediately", "label": "Normal"}
    page = labeller.get(reverse("trace", args=[model.pk, 1]), query)
    assert [(card.number, card.source.label_learnt) for card in page.context["cards"]] == [(1, "Normal")]

    def relabel(label):
        data = {"seen": live(dataset).pk, "label": label}
        return labeller.post(reverse("repair_label", args=[model.pk, 1]), data, headers=HTMX).text

    assert "has no label “Bad”" in relabel("Bad")
    assert "Change back to <bdi>Normal</bdi>" in relabel("Urgent")
    assert [projects.answers_to(each)[1] for each in dataset.shown_questions] == [("Good",), (), ("Urgent",)]

    projects.trained(dataset, "Urgency")
    compared = labeller.get(reverse("compare_versions", args=[model.pk]), {"before": 1, "after": 2})
    assert compared.context["scores"][0]["before"] == 1.0
    assert textbook_comparison.twin_of(model.live).model.labels == ("Normal", "Urgent")


def test_a_suspect_and_its_keep_belong_to_one_question(model):
    dataset = model.dataset
    sentiment, _, urgency = dataset.shown_questions
    kept_labels.keep(sentiment, live(dataset), user=None)
    examples.relabel(live(dataset), {sentiment: ["Bad"]}, user=None)
    assert states(model) == {1: "waiting"}

    kept_labels.keep(urgency, live(dataset), user=None)
    examples.relabel(live(dataset), {sentiment: ["Good"]}, user=None)
    labels.rename(urgency, ["Normal"], "Later", user=None)
    assert states(model) == {1: "kept"}

    examples.relabel(live(dataset), {urgency: ["Urgent"]}, user=None)
    assert states(model) == {1: "changed"}
    suspects.undo(model.live, live(dataset), user=None)
    assert (states(model), projects.answers_to(urgency)[1]) == ({1: "waiting"}, ("Later",))
