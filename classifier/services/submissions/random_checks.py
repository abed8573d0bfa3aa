"""The random sample of an inbox's messages, whose reviews are typical examples.

One message in twenty is drawn as it arrives, whether the model sorts it or not. But people empty Unsure and
may neglect To check, which would leave a sample of hard ones only. So a drawn message that the model did not
sort counts only once the last drawn one that it did sort has been reviewed too.
"""

import random

from django.db.models import QuerySet

from classifier.models import Dataset, Example, Origin, Submission

SHARE = 0.05


def is_drawn(submission: Submission) -> bool:
    """Draw a message when the model first answers it. Sorting it again gives it no second chance."""
    if submission.status == Submission.WAITING:
        return random.random() < SHARE
    return submission.spot_check


def origin_of(submission: Submission) -> Origin:
    """The origin of the example that a review of this message makes now."""
    if not submission.spot_check:
        return Origin.REVIEWED
    if submission.status == "ok":
        return Origin.CHECKED
    last_sorted = _drawn(submission).filter(status="ok", pk__lt=submission.pk).order_by("-pk").first()
    is_matched = last_sorted is None or last_sorted.example_number is not None
    return Origin.CHECKED if is_matched else Origin.REVIEWED


def count_those_waiting_for(checked: Submission, dataset: Dataset) -> None:
    """Make typical the examples that waited for this message from To check. The dataset must be locked."""
    if not checked.spot_check or checked.status != "ok":
        return
    later = _drawn(checked).filter(pk__gt=checked.pk)
    if next_sorted := later.filter(status="ok").order_by("pk").first():
        later = later.filter(pk__lt=next_sorted.pk)
    waiting = Example.objects.filter(dataset=dataset, number__in=later.values("example_number"))
    waiting.filter(origin=Origin.REVIEWED).update(origin=Origin.CHECKED)
    if dataset.is_simple:
        return
    for example in waiting.filter(answers__isnull=False).only("answers"):
        for answer in (example.answers or {}).values():
            if answer["origin"] == Origin.REVIEWED:
                answer["origin"] = Origin.CHECKED
        example.save(update_fields=["answers"])


def _drawn(beside: Submission) -> QuerySet[Submission]:
    return Submission.objects.filter(classifier=beside.classifier_id, spot_check=True)
