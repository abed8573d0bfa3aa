import pytest

from classifier.models import Job
from classifier.services.operations import samples
from classifier.services.serving import classifying
from tests.support import build


def verdict(team, name, cells):
    return classifying.calculate(team.classifiers.get(name=name).live, cells)


def test_the_worked_examples_answer_at_once_as_their_descriptions_invite(team):
    samples.install(team, user=None)
    for name, cells, label, score in [
        ("Movie reviews", ["a very good movie"], "Positive", "1/4802"),
        ("China", ["Chinese Chinese Chinese Tokyo Japan"], "yes", "81/268912"),
        ("Play tennis", ["sunny", "cool", "high", "true"], "no", "25/1372"),
        ("Heights", ["6", "130", "8"], "female", "None"),
        ("Small contact form", ["my invoice is wrong", "free", "3"], "support", "None"),
    ]:
        found = verdict(team, name, cells)
        assert (found.label, str(found.working(label).exact_score)) == (label, score)


def test_the_contact_messages_are_left_to_a_worker_and_say_what_they_are(team):
    samples.install(team, user=None)
    dataset = Job.objects.active().get().dataset
    assert (dataset.size, dataset.unlabelled, dataset.labels.count()) == (283, 20, 6)
    assert "synthetic and model-labelled" in dataset.description
    build.run_jobs()
    assert dataset.classifiers.get().live.settings["preset"] == "tuned"
    assert verdict(team, dataset.name, ["I was charged twice on my invoice", "pro", "12"]).label == "Billing"


@pytest.mark.parametrize(("limit", "installed"), [(5_000, 6), (100, 5)])
def test_installing_twice_adds_nothing_and_a_low_limit_only_leaves_a_sample_out(
    team, settings, limit, installed
):
    settings.MAX_EXAMPLES = limit
    for _ in range(2):
        samples.install(team, user=None)
    assert team.datasets.ready().count() == installed
    assert team.datasets.get(name="Movie reviews").size == 4
