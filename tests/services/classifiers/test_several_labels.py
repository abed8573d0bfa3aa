import random

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from classifier import bayes
from classifier.errors import Refusal
from classifier.models import Origin
from classifier.services.classifiers import evaluations, portable, retraining, training
from classifier.services.data import examples, labels
from classifier.services.serving import batch_answers, classifying, live_models
from tests.support import build, projects

TEXT = ["awful the price and the bill the staff and nurse"]


@pytest.fixture
def themes(team):
    return projects.trained(projects.survey(team), "Themes")


def retrained_by_itself(model):
    model.refresh_from_db()
    job = build.finished(training.start_automatic(model))
    return model.versions.get(number=job.result["version"])


@pytest.mark.parametrize("preset", ["textbook", "tuned"])
def test_one_input_a_batch_one_labels_calculation_and_an_upload_all_agree(team, preset, tmp_path):
    model = projects.trained(projects.survey(team), "Themes", preset=preset)
    answer = classifying.answer(model, TEXT, explain=False)
    assert sorted(answer["labels"]) == ["Price", "Staff"]
    expected = pytest.approx(answer["probabilities"])

    live = live_models.live_model(model)
    assert batch_answers.answer_together(live, [TEXT] * 20)[0]["probabilities"] == expected
    views = {name: live.version.of_label(name) for name in projects.THEMES}
    singly = {name: classifying.calculate(view, TEXT).probabilities[name] for name, view in views.items()}
    assert singly == expected
    table = bayes.Table.from_rows(live.columns, [TEXT])
    said = bayes.predict(views["Price"].model, table, classifying.words_for(views["Price"], table))
    assert said["label"].to_list() == ["Price"]

    document = b"".join(portable.dump(model.live))
    job = portable.start(team, file=ContentFile(document, "themes.json"), name="uploaded", user=None)
    assert (
        classifying.answer(build.finished(job).classifier, TEXT, explain=False)["probabilities"] == expected
    )
    (tmp_path / "themes.json").write_bytes(document)
    assert bayes.load(tmp_path / "themes.json").classify(TEXT[0])["probabilities"] == expected


def test_each_label_has_its_own_held_out_estimate(themes):
    estimate = evaluations.require_held_out(themes.live).of_label("Price")
    assert {row["label"]: row["examples"] for row in estimate.report["labels"]} == {
        "Price": 8,
        "not Price": 16,
    }
    assert estimate.version.model.labels == ("Price", "not Price")


def test_priors_by_hand_are_refused_before_any_job(team):
    with pytest.raises(Refusal, match="riors"):
        projects.trained(projects.survey(team), "Themes", priors={"Price": 1, "Staff": 1, "Waiting": 1})
    assert not team.jobs.exists()


def test_a_merge_starts_a_retraining_that_goes_live_with_the_merged_label(themes, settings):
    settings.RETRAIN_QUIET = settings.RETRAIN_QUIET * 0
    retraining.switch(themes, True)
    labels.rename(themes.question, ["Price"], "Staff", user=None)
    [job] = retraining.start_what_is_due()
    build.finished(job)
    themes.refresh_from_db()
    assert (themes.live.model.labels, themes.live.model.examples) == (("Staff", "Waiting"), (16, 8))


@pytest.mark.parametrize("is_shuffled", [True, False])
def test_a_batch_of_shuffled_sets_is_held_back_and_an_honest_one_is_not(themes, is_shuffled):
    draw = random.Random(0)
    sets = [draw.choice(projects.THEME_SETS[1:]) for _ in range(30)]
    texts = [f"note{number} " + " ".join(map(projects.THEMES.get, each)) for number, each in enumerate(sets)]
    if is_shuffled:
        draw.shuffle(sets)
    rows = [([text], {themes.question: each}) for text, each in zip(texts, sets, strict=True)]
    examples.add(themes.dataset, rows, user=None, origin=Origin.IMPORTED)
    assert retrained_by_itself(themes).held == is_shuffled


def test_the_api_tabs_python_prints_the_labels(themes, signed_in, tmp_path, monkeypatch, capsys):
    page = signed_in("viewer").get(reverse("model_api", args=[themes.pk]))
    download = signed_in("viewer").get(reverse("version_download", args=[themes.pk, 1]))
    (tmp_path / f"{themes.name}-v1.json").write_bytes(download.getvalue())
    monkeypatch.chdir(tmp_path)
    exec(page.context["offline"], {})
    assert capsys.readouterr().out.startswith("['Price'] ok")
    assert 'answer["labels"]' in page.context["calls"][1]["code"]
