import pytest

from classifier.models import Change, Classifier, Role
from classifier.services.classifiers import evaluations, pinning
from tests.support import build
from tests.support.api import caller, fault

EXAMPLES = "/datasets/movies/examples"


def test_a_program_goes_from_nothing_to_an_answer(api):
    columns = [{"name": "note", "kind": "text"}, {"name": "amount", "kind": "number"}]
    assert api("post", "/datasets", {"name": "My orders", "columns": columns}).status_code == 201
    items = [
        {"fields": {"note": "refund me", "amount": 1.5}, "label": 0},
        {"text": "late parcel", "label": "delivery"},
        {"fields": {"amount": "2,5"}},
    ]
    added = api("post", "/datasets/My orders/examples", {"items": items}).json()["examples"]
    assert added[2] == {
        "number": 3,
        "revision": 1,
        "fields": {"note": None, "amount": "2.5"},
        "label": None,
        "questions": {"label": {"label": None}},
    }
    dataset = api("get", "/datasets/My orders").json()
    assert (dataset["examples"], dataset["unlabelled"], dataset["labels"]) == (3, 1, {"0": 1, "delivery": 1})
    assert [each["columns"] for each in api("get", "/datasets").json()["datasets"]] == [columns]

    started = api("post", "/datasets/My orders/train", {"name": "router", "preset": "textbook", "alpha": 2})
    assert (started.status_code, started.json()["state"]) == (202, "queued")
    build.run_jobs()
    job = api("get", f"/jobs/{started.json()['id']}").json()
    assert (job["state"], job["model"], job["result"]) == ("done", "router", {"version": 1})
    assert api("post", "/models/router/classify", {"text": "my parcel"}).json()["label"] == "delivery"


def test_models_versions_and_evaluations_can_be_read(api, movies, movie_model):
    build.model(movies, alpha=2)
    (model,) = api("get", "/models").json()["models"]
    assert (model["name"], model["dataset"], model["live_version"]) == ("movies", "movies", 2)
    assert api("get", "/models/movies").json()["labels"] == ["Negative", "Positive"]
    versions = api("get", "/models/movies/versions").json()["versions"]
    assert [(each["number"], each["live"], each["examples"]) for each in versions] == [
        (1, False, 4),
        (2, True, 4),
    ]
    assert api("get", "/models/movies/versions/2").json()["settings"]["alpha"] == 2
    (report,) = api("get", "/models/movies/versions/1/evaluations").json()["evaluations"]
    assert report == {**evaluations.as_json(movie_model.live.evaluations.get()), "file": None}
    assert report["suspects"] == []  # a model of four examples is not good enough to accuse any
    assert report["accuracy"] == versions[0]["accuracy"]


def test_training_with_no_body_takes_the_datasets_name_and_only_a_new_model_is_tuned(api, movies):
    def train():
        assert api("post", "/datasets/movies/train").status_code == 202
        build.run_jobs()
        return {model.name: model.live.settings["preset"] for model in Classifier.objects.all()}

    model = build.model(movies)
    assert model.live.settings["preset"] == "textbook"
    assert train() == {"movies": "textbook"}
    pinning.rename(model, "reviews")
    assert train() == {"reviews": "textbook", "movies": "tuned"}


def test_pages_hold_every_example_once(api, movies):
    first = api("get", f"{EXAMPLES}?limit=3").json()
    last = api("get", f"{EXAMPLES}?limit=3&after={first['next']}").json()
    assert [each["number"] for each in first["examples"] + last["examples"]] == [1, 2, 3, 4]
    assert last["next"] is None
    assert [each["number"] for each in api("get", f"{EXAMPLES}?label=Negative").json()["examples"]] == [3, 4]
    assert api("get", f"{EXAMPLES}?unlabelled=true").json() == {"examples": [], "next": None}


def test_relabelling_what_has_changed_since_is_a_conflict(api, movies, cast):
    seen = api("get", f"{EXAMPLES}/1").json()
    labeller = caller(movies.team, Role.LABELLER, cast.labeller)
    changed = labeller("patch", f"{EXAMPLES}/1", {"label": None, "revision": seen["revision"]}).json()
    assert changed == {**seen, "label": None, "questions": {"label": {"label": None}}, "revision": 2}
    assert Change.objects.get(revision=2).user == cast.labeller
    late = api("patch", f"{EXAMPLES}/1", {"label": "Negative", "revision": seen["revision"]})
    assert fault(late) == (409, "revision")
    assert api("get", f"{EXAMPLES}/1").json() == changed


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("/datasets", {"name": " movies "}, (409, "name")),
        ("/datasets", {"name": "a/b"}, (422, "name")),
        ("/datasets", {"name": "a", "description": "\0"}, (422, "description")),
        ("/datasets", {"name": "a", "label_column": "TEXT"}, (422, "label_column")),
        ("/datasets", {"name": "a", "columns": [{"name": "b", "kind": "hue"}]}, (422, "columns.0.kind")),
        ("/datasets", {"name": "a", "columns": [{"name": "b", "kind": "text"}] * 2}, (422, "columns")),
        (EXAMPLES, {"items": [{"text": "a"}, {"text": "b", "label": "c" * 201}]}, (422, "items.1.label")),
        ("/datasets/movies/train", {"alpha": -1}, (422, "alpha")),
        ("/datasets/movies/train", {"name": "a/b"}, (422, "name")),
        ("/datasets/movies/train", {"priors": {"Positive": 1}}, (422, "priors")),
        ("/datasets/movies/train", {"priors": {"Positive": 1, "Negative": 1, "\0": 1}}, (422, "priors")),
        ("/datasets/movies/train", {"priors": [1]}, (422, "priors")),
        ("/datasets/movies/train", {"stop_words": ["a\0"]}, (422, "stop_words.0")),
    ],
)
def test_a_refused_write_names_its_field_and_changes_nothing(api, movies, team, path, body, expected):
    assert fault(api("post", path, body)) == expected
    assert (team.datasets.get().size, team.jobs.count()) == (4, 1)
