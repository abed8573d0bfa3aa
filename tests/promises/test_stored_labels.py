"""The labels and models that a release stored by name are known by identity after the upgrade."""

import importlib
import json
from pathlib import Path

import pytest
from django.apps import apps

from classifier.errors import Refusal
from classifier.models import Dataset, Example, Job, Stage
from classifier.services.background import cleanup, jobs
from classifier.services.classifiers import pinning, training
from classifier.services.data import labels
from classifier.services.operations import deletion
from tests.support import build

BACKUP = Path(__file__).parents[1] / "fixtures" / "backups" / "renamed-labels.zip"
# The backup was made by release 0.1.0: train on Delivery, Exchange, Other and Refund; rename Delivery to
# Shipping; train; add a new Delivery; rename Other to Misc and undo it; merge Exchange into Refund; train.
PROGRAM = """
import json
from classifier.models import Dataset, Version
from classifier.services.data import label_book, undoing

dataset = Dataset.objects.get()

def state():
    book = label_book.read(dataset)
    names = [book.names_for(version) for version in Version.objects.order_by("number")]
    return [*names, dict(dataset.labels.in_use().values_list("name", "size"))]

upgraded = state()
undoing.undo(dataset.changes.get(summary__startswith="Merged"), user=None)
print(json.dumps([upgraded, state()]))
"""


@pytest.mark.own_servers
@pytest.mark.slow
def test_stored_versions_follow_stored_renames_and_a_stored_merge_can_be_undone(site):
    site.run("restore", BACKUP)
    (first, second, third, sizes), (first_after_undo, *_, sizes_after_undo) = json.loads(site.python(PROGRAM))
    assert first == {"Delivery": "Shipping", "Exchange": "Refund", "Other": "Other", "Refund": "Refund"}
    assert second == {"Exchange": "Refund", "Other": "Other", "Refund": "Refund", "Shipping": "Shipping"}
    assert third == {name: name for name in ("Delivery", "Other", "Refund", "Shipping")}
    assert sizes == {"Delivery": 1, "Other": 2, "Refund": 4, "Shipping": 2}
    assert first_after_undo["Exchange"] == "Exchange"
    assert sizes_after_undo == sizes | {"Exchange": 2, "Refund": 2}


def migrate(name):
    importlib.import_module(f"classifier.migrations.{name}").identify(apps, None)


def test_a_deleted_dataset_that_was_only_half_removed_does_not_stop_the_upgrade(movies):
    labels.rename(movies, ["Positive"], "Good", user=None)
    Dataset.objects.filter(pk=movies.pk).update(stage=Stage.DELETING)
    Example.objects.filter(dataset=movies).delete()

    migrate("0007_identify_stored_labels")

    cleanup.clear()
    assert not Dataset.objects.filter(pk=movies.pk).exists()


def retraining_as_released(model):
    job = training.retrain(model, user=None)
    Job.objects.filter(pk=job.pk).update(params={key: job.params[key] for key in ("name", "settings")})
    return job


def test_a_stored_job_follows_its_model_through_a_rename(movie_model):
    job = retraining_as_released(movie_model)
    jobs.cancel(job)
    pinning.rename(movie_model, "reviews")
    migrate("0014_identify_models_in_jobs")
    jobs.retry(job)
    assert (build.finished(job).classifier, job.result["version"]) == (movie_model, 2)


def test_a_stored_job_cannot_bring_back_its_deleted_model(movie_model):
    job = retraining_as_released(movie_model)
    deletion.delete_classifier(movie_model)
    cleanup.clear()
    migrate("0014_identify_models_in_jobs")
    with pytest.raises(Refusal, match="has been deleted"):
        jobs.retry(job)
