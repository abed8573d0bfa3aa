from django.db import models
from django.utils import timezone

from classifier.models.jobs import Job
from classifier.models.teams import Team, User


class Erasure(models.Model):
    """The record of an erasure: who erased how much, and never what."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="erasures")
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, blank=True, related_name="erasure")
    created = models.DateTimeField(auto_now_add=True)
    finished = models.DateTimeField(null=True, blank=True)
    counts = models.JSONField(default=dict, blank=True, help_text="How many things of each sort were erased.")

    # What the job needs to carry on after a kill. Both are emptied as it ends.
    sealed_phrase = models.TextField(blank=True, editable=False)
    version_ids = models.JSONField(default=list, editable=False, help_text="Those yet to lose their counts.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Erasure {self.pk}"


class ErasedDigest(models.Model):
    """The hash of an erased message or sender, by which the message is refused if it is handed in again."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="erased_digests", db_index=False)
    digest = models.CharField(max_length=64)
    erased = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("team", "digest", name="one_row_per_erased_digest")]

    def __str__(self) -> str:
        return self.digest
