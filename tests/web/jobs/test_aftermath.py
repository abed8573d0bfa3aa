from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from classifier import tabular
from classifier.models import Job
from classifier.services.background import cleanup, jobs
from classifier.services.files import exports
from classifier.services.operations import deletion
from classifier.services.serving import file_predictions
from tests.support import build


def start_classifying(model):
    upload = build.upload(model.team, [("text",), ("good",)], "survey.csv")
    choices = tabular.Choices(header=True)
    return file_predictions.start(model, upload, choices=choices, sources={}, format="csv", user=None)


@pytest.fixture
def predictions(movie_model):
    return build.finished(start_classifying(movie_model))


@pytest.fixture
def export(movies):
    return build.finished(exports.start(movies, "csv", user=None))


def link_to(job):
    return f'href="{reverse("job_download", args=[job.pk])}"><bdi>{job.output_name}'


def test_deleting_a_model_names_its_files_and_their_jobs_say_what_happened(
    movie_model, predictions, export, signed_in
):
    editor, address = signed_in("editor"), reverse("delete_model", args=[movie_model.pk])
    asked = editor.get(address).text
    assert (link_to(predictions) in asked, link_to(export) in asked) == (True, False)
    editor.post(address)
    for page in (predictions.get_absolute_url(), reverse("job_download", args=[predictions.pk])):
        assert "The model has since been deleted, and this job’s file with it." in editor.get(page).text
    assert "deleted" not in editor.get(export.get_absolute_url()).text


def test_deleting_a_dataset_does_the_same_for_its_own_files_and_its_models(
    movies, predictions, export, signed_in
):
    editor = signed_in("editor")
    asked = editor.get(reverse("delete_dataset", args=[movies.pk])).text
    assert (link_to(predictions) in asked, link_to(export) in asked) == (True, True)
    deletion.delete_dataset(movies)
    for job in Job.objects.all():
        subject = "model" if job == predictions else "dataset"
        assert f"The {subject} has since been deleted" in editor.get(job.get_absolute_url()).text, job


def test_a_job_says_when_its_file_has_expired(predictions, signed_in):
    Job.objects.update(finished=timezone.now() - timedelta(days=8))
    cleanup.expire()
    assert "a job’s file is kept for a week" in signed_in("viewer").get(predictions.get_absolute_url()).text


def test_a_job_whose_model_is_gone_offers_no_retry(movie_model, signed_in):
    job = start_classifying(movie_model)
    jobs.cancel(job)
    assert "Retry" in signed_in("editor").get(job.get_absolute_url()).text
    deletion.delete_classifier(movie_model)
    assert "Retry" not in signed_in("editor").get(job.get_absolute_url()).text
