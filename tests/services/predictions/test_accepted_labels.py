"""Accepted labels take no part in an estimate, a comparison or the suspects, and delay no training."""

from classifier.models import Example, Origin
from classifier.services.classifiers import comparing, evaluations
from classifier.services.classifiers.piles import guiding
from classifier.services.data import examples
from classifier.services.data.questions import answering, answers
from classifier.services.predictions import accepting
from tests.support import projects

MISLABELLED = [(["lovely lovely lovely"], "Bad")]


def test_a_label_from_topics_is_no_suspect_and_no_test_until_it_is_confirmed(dataset):
    def suspects_and_tested():
        evaluation = evaluations.held_out(projects.trained(dataset, "Sentiment").versions.latest("number"))
        suspects = [each["number"] for each in evaluation.report["suspects"]]
        return suspects, set(comparing.read_outcomes(evaluation)["number"])

    [row] = examples.add(dataset, MISLABELLED, user=None, origin=Origin.ACCEPTED)
    assert suspects_and_tested() == ([], set(range(1, 25)))
    examples.relabel(row, "Bad", user=None)
    assert suspects_and_tested()[0] == [row.number]


def test_with_few_typical_examples_one_label_from_topics_leaves_no_estimate(dataset):
    answering.mark_as_picked(Example.objects.all(), dataset.first_question)
    examples.add(dataset, MISLABELLED, user=None, origin=Origin.ACCEPTED)
    assert evaluations.held_out(projects.trained(dataset, "Sentiment").live) is None


def test_accepting_predictions_does_not_bring_the_next_training_nearer(dataset):
    model = projects.trained(dataset, "Sentiment")
    keys = answers.encode_keys([dataset.labels.get(name="Good").pk])
    shown = dict.fromkeys(Example.objects.filter(label=None).values_list("pk", flat=True), keys)
    accepting.AcceptTicked(model.question_id, shown).apply(dataset, None, None)
    examples.add(dataset, [(["awful"], None)] * 9, user=None)
    question = dataset.first_question
    assert guiding.next_training_at(question, model) - answers.count_learnable(question) == guiding.FEWEST_NEW
