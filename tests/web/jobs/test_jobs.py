from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from classifier.models import Classifier, Job
from classifier.services.background import heartbeats
from tests.support import build

HTMX = {"HX-Request": "true"}


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")


@pytest.fixture
def waiting(editor, movies):
    url = editor.post(reverse("train", args=[movies.pk])).url
    Job.objects.update(created=timezone.now() - timedelta(seconds=3), sent=timezone.now())
    return url


def test_with_no_worker_the_page_gives_the_command_that_starts_one(editor, waiting):
    assert "No worker is running" in editor.get(waiting, headers=HTMX).text
    heartbeats.mark_alive("somewhere:1")
    assert "finish another job" in editor.get(waiting, headers=HTMX).text


def test_a_finished_training_leads_to_its_model(editor, waiting):
    build.run_jobs()
    assert editor.get(waiting, headers=HTMX)["HX-Redirect"] == Classifier.objects.get().get_absolute_url()


def test_a_job_can_be_cancelled_and_retried(editor, waiting):
    editor.post(waiting + "cancel/")
    build.run_jobs()
    assert "Cancelled" in editor.get(waiting).text
    assert not Classifier.objects.exists()
    editor.post(waiting + "retry/")
    build.run_jobs()
    assert Classifier.objects.get().live.number == 1


def test_an_expired_sign_in_takes_the_whole_page_to_sign_in(client, waiting):
    response = client.get(waiting, headers={**HTMX, "HX-Current-URL": "http://testserver/jobs/1/"})
    assert response["HX-Redirect"] == "/sign-in/?next=%2Fjobs%2F1%2F&expired=1"


@pytest.mark.parametrize("alpha", ["-1", "nan", "lots"])
def test_a_bad_alpha_is_named_on_the_form(editor, movies, alpha):
    assert "α must be a number" in editor.post(reverse("train", args=[movies.pk]), {"alpha": alpha}).text
    assert not Job.objects.active().exists()


def test_priors_set_by_hand_are_kept_for_the_next_training(editor, movies):
    priors = {f"prior_{label.pk}": 3 if label.name == "Positive" else 1 for label in movies.labels.all()}
    editor.post(reverse("train", args=[movies.pk]), {"preset": "textbook", "priors": "given", **priors})
    build.run_jobs()
    form = editor.get(reverse("train", args=[movies.pk])).context["form"]
    assert (form["priors"].value(), [field.value() for field in form.prior_fields()]) == ("given", [3, 1])


@pytest.mark.parametrize(
    ("held", "back"), [("http://testserver/jobs/1/",) * 2, ("https://other.example/", "/")]
)
def test_a_button_pressed_after_the_sign_in_expired_leads_back_to_its_page(client, waiting, cast, held, back):
    sign_in = client.post(f"{waiting}cancel/", headers={"Referer": held}).url
    assert "Your sign-in has expired" in client.get(sign_in).text
    cast.editor.set_password("a long and unusual password")
    cast.editor.save()
    assert client.post(sign_in, {"username": "editor", "password": "a long and unusual password"}).url == back
