"""The stored file that holds a message as it arrived. Only `services.originals` writes or deletes one."""

import uuid

from django.db import models

from classifier.models.submissions import Submission

FILE_PREFIX = "original-"


def stored_name() -> str:
    return f"{FILE_PREFIX}{uuid.uuid4().hex}"


class Original(models.Model):
    """A whole mail, or a form's post with its files written as one.

    The row is made before the file and deleted after it. One with no message is on its way in or out.
    """

    submission = models.OneToOneField(
        Submission, models.SET_NULL, null=True, blank=True, related_name="original"
    )
    file = models.FileField(default=stored_name)
    reserved_until = models.DateTimeField(
        null=True, blank=True, help_text="Until then, its message may still be being stored."
    )
    search_text = models.TextField(
        null=True, blank=True, help_text="What an erasure searches. If null it is long, and the file is read."
    )

    def __str__(self) -> str:
        return f"Original {self.pk}"
