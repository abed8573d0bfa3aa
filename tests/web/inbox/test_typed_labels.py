"""Half a label's name, typed in the inbox, is asked about before it becomes a label."""

import pytest
from django.urls import reverse

from classifier.models import Submission


def names(dataset):
    return sorted(dataset.labels.values_list("name", flat=True))


def answer(client, question, label):
    return client.post(
        question.wsgi_request.get_full_path(), {**dict(question.context["kept"]), "label": label}
    )


@pytest.mark.parametrize("typed", ["Neg", "egat", "Negtaive", "nega tiv"])
def test_part_of_a_label_or_a_slip_is_asked_about(send, movies, signed_in, typed):
    submission = send("zebra")
    labeller = signed_in("labeller")
    question = labeller.post(submission.get_absolute_url(), {"label": typed, "do_not_teach": "on"})
    assert [label.name for label in question.context["alike"]] == ["Negative"]
    assert Submission.objects.get().label is None
    answer(labeller, question, "Negative")
    assert Submission.objects.values_list("label", "example_number").get() == ("Negative", None)
    assert names(movies) == ["Negative", "Positive"]


def test_the_new_label_can_still_be_made_for_the_ticked(send, movies, movie_model, signed_in):
    labeller = signed_in("labeller")
    ticked = {"action": "label", "label": "Neg", "submission": send("zebra").pk}
    question = labeller.post(reverse("inbox_change", args=[movie_model.pk]), ticked)
    assert names(movies) == ["Negative", "Positive"]
    answer(labeller, question, "Neg")
    assert Submission.objects.get().label == "Neg"


@pytest.mark.parametrize(("typed", "label"), [("negative", "Negative"), ("Mixed", "Mixed")])
def test_a_whole_name_or_one_unlike_any_needs_no_question(send, signed_in, typed, label):
    signed_in("labeller").post(send("zebra").get_absolute_url(), {"label": typed})
    assert Submission.objects.get().label == label
