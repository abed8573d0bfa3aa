import pytest

from classifier.services.operations import samples
from classifier.services.serving import classifying
from tests.support import build


def verdict(team, name, cells):
    return classifying.calculate(team.classifiers.get(name=name).live, cells)


def test_a_new_team_has_the_movie_example_and_one_good_sample_with_messages_waiting(team):
    samples.install(team, user=None)
    found = verdict(team, "Movie reviews", ["a very good movie"])
    assert (found.label, str(found.working("Positive").exact_score)) == ("Positive", "1/4802")

    build.run_jobs()
    model = team.classifiers.get(name="Contact messages")
    dataset = model.dataset
    assert (dataset.size, dataset.unlabelled, dataset.labels.count()) == (483, 20, 6)
    assert "synthetic and model-labelled" in dataset.description
    assert model.live.settings["preset"] == "tuned"
    assert model.live.evaluations.get().accuracy > 0.75
    assert verdict(team, dataset.name, ["I was charged twice on my invoice", "pro", "12"]).label == "Billing"
    assert model.form.is_open
    assert set(model.submissions.values_list("tray", flat=True)) == {"new", "unsure"}


@pytest.mark.parametrize(("limit", "installed"), [(5_000, 2), (100, 1)])
def test_installing_twice_adds_nothing_and_a_low_limit_only_leaves_a_sample_out(
    team, settings, limit, installed
):
    settings.MAX_EXAMPLES = limit
    for _ in range(2):
        samples.install(team, user=None)
    assert team.datasets.ready().count() == installed
    assert team.datasets.get(name="Movie reviews").size == 4
