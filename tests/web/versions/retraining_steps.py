"""Steps for the tests of automatic retraining."""

from datetime import timedelta

from classifier.models import Change, Classifier
from classifier.services.classifiers import (
    retraining,
)
from classifier.services.data import examples
from tests.support import build, tickets
from tests.support.datasets import last_change

HEADER = ("text", "label")


def time_passes(**duration):
    gone = timedelta(**duration)
    for change in Change.objects.all():
        Change.objects.filter(pk=change.pk).update(created=change.created - gone)
    for model in Classifier.objects.exclude(auto_started=None):
        Classifier.objects.filter(pk=model.pk).update(auto_started=model.auto_started - gone)


def retrains_itself(model):
    time_passes(hours=2)
    [job] = retraining.start_what_is_due()
    build.finished(job)
    model.refresh_from_db()
    return model.versions.get(number=job.result["version"])


def teach(dataset, text="my parcel is late", label="delivery"):
    examples.add(dataset, [([text], label)], user=None)


def poison(dataset, user=None):
    build.dataset(dataset.team, tickets.wrongly_labelled(), dataset.name, user=user)
    return last_change(dataset)
