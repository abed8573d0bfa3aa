import json

import pytest
from django.urls import reverse

from classifier import bayes
from classifier.bayes.meaning import encoders
from classifier.models import ExampleVector, Job, Role, Version
from classifier.services.classifiers import dial, pinning, training
from classifier.services.data import examples
from classifier.services.operations import deletion
from classifier.services.serving import classifying
from tests.services.classifiers.test_portable import dumped, load
from tests.support import build, tickets
from tests.support.api import caller
from tests.support.encoders import Toy, using


@pytest.fixture(autouse=True)
def toy():
    with using(Toy()) as source:
        yield source


@pytest.fixture
def dataset(team):
    return build.dataset(team, tickets.rows()[:31], "tickets")


@pytest.fixture
def model(dataset):
    return build.model(dataset, preset="tuned", meaning=True)


def test_a_retraining_encodes_only_what_is_new_and_learns_the_same(model, dataset, toy):
    examples.add(dataset, [(["the postman is late"], "delivery")], user=None)
    tickets.relabel(dataset, 1, "login")
    toy.encoded.clear()
    again = build.finished(training.retrain(model, user=None)).classifier.live
    assert toy.encoded == ["the postman is late"]

    ExampleVector.objects.all().delete()
    assert build.finished(training.retrain(model, user=None)).classifier.live.model == again.model


def test_another_encoder_reuses_no_vector(model):
    with using(Toy("toy-2")) as other:
        build.finished(training.retrain(model, user=None))
    assert len(other.encoded) == 30


def test_vectors_go_with_the_word_counts(model):
    first = model.live
    second = build.finished(training.retrain(model, user=None)).classifier.live
    pinning.prune(first)
    assert set(ExampleVector.objects.values_list("version", flat=True)) == {second.pk}
    assert Version.objects.get(pk=first.pk).model.meaning.landmarks == ""
    deletion.delete_dataset(model.dataset)
    assert not ExampleVector.objects.exists()


def test_a_downloaded_model_answers_alike_when_uploaded_and_from_python(model, team, cast, tmp_path):
    dial.turn(model, 0.5)
    content = dumped(model)
    copied = load(cast.other_team, content).classifier
    (tmp_path / "tickets.json").write_bytes(content)
    loaded = bayes.load(tmp_path / "tickets.json")
    for text, status in [("the postman lost my package", "ok"), ("zebra stripes gallop", "unsure")]:
        answer = caller(team)("post", "/models/tickets/classify", {"text": text, "explain": True}).json()
        assert (answer["status"], answer["familiar"]) == (status, status == "ok")
        assert (
            classifying.answer(copied, [text], explain=True) == answer == loaded.classify(text, explain=True)
        )


def test_an_upload_made_with_another_encoder_is_refused(model, cast):
    document = json.loads(dumped(model))
    document["model"]["meaning"].update(encoder="someone/else", digest="0" * 64)
    job = load(cast.other_team, json.dumps(document).encode())
    assert (job.state, "“someone/else”" in job.message) == (Job.State.FAILED, True)


def test_the_api_trains_with_meaning_and_says_when_the_encoder_is_gone(dataset, team):
    call = caller(team, Role.EDITOR)
    refused = call("post", "/datasets/tickets/train", {"meaning": True, "preset": "textbook"})
    assert (refused.status_code, refused.json()["error"]["field"]) == (422, "meaning")
    call("post", "/datasets/tickets/train", {"meaning": True})
    build.run_jobs()
    assert call("post", "/models/tickets/classify", {"text": "postman"}).json()["label"] == "delivery"

    with using(encoders.Source(encoders.OFF)):
        assert (
            call("post", "/datasets/tickets/train", {"meaning": True}).json()["error"]["field"] == "meaning"
        )
        answer = call("post", "/models/tickets/classify", {"text": "postman"})
    assert (answer.status_code, "turned off" in answer.text) == (503, True)


def test_the_tick_box_trains_with_meaning_and_off_hides_it(dataset, signed_in):
    editor = signed_in("editor")
    address = reverse("train", args=[dataset.pk])
    assert 'name="meaning"' in editor.get(address).text
    assert "needs the Tuned preset" in editor.post(address, {"meaning": "on", "preset": "textbook"}).text
    editor.post(address, {"meaning": "on"})
    assert build.finished(Job.objects.latest("pk")).classifier.live.model.meaning.encoder == "toy"
    with using(encoders.Source(encoders.OFF)):
        assert 'name="meaning"' not in editor.get(address).text
