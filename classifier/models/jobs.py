import uuid
from datetime import timedelta
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from classifier.models.classifiers import Classifier
from classifier.models.datasets import Dataset
from classifier.models.stages import Stage
from classifier.models.teams import Team, User


def stored_name(instance: models.Model, name: str) -> str:
    """A user's file name never becomes a path."""
    return uuid.uuid4().hex


class Upload(models.Model):
    """A user's file, kept until a job has read it."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to=stored_name)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Lane(models.TextChoices):
    """Each lane has its own Celery queue and its own workers, so quick work never waits for a training."""

    MAIN = "main"
    QUICK = "quick"


class JobQuerySet(models.QuerySet["Job"]):
    def active(self) -> Self:
        return self.filter(state__in=Job.ACTIVE)

    def due(self) -> Self:
        """Those that wait only for a worker."""
        return self.filter(state=Job.State.QUEUED).exclude(not_before__gt=timezone.now())


class Job(models.Model):
    """The truth about a piece of background work. Celery's message carries only its id and attempt."""

    class Kind(models.TextChoices):
        """The kinds that code other than their own asks about. Any `JobKind` may name another."""

        IMPORT = "import"
        TRAIN = "train"
        EXPORT = "export"
        EVALUATE = "evaluate"
        CLASSIFY = "classify"
        SUGGEST = "suggest"
        DUPLICATES = "duplicates"
        TOPICS = "topics"
        LOAD_MODEL = "load_model"
        SHARD = "shard"
        ERASE = "erase"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting", "In shards"  # a job whose shards are not done, or a shard not yet queued
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING, State.WAITING)

    team = models.ForeignKey(Team, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=40)
    lane = models.CharField(max_length=10, choices=Lane, default=Lane.MAIN)
    key = models.CharField(max_length=200, blank=True, help_text="Active jobs of one kind never share one.")
    title = models.TextField()
    params = models.JSONField(default=dict, blank=True)
    dataset = models.ForeignKey(Dataset, models.SET_NULL, null=True, blank=True, related_name="jobs")
    classifier = models.ForeignKey(
        Classifier, models.SET_NULL, null=True, blank=True, related_name="jobs", verbose_name="model"
    )
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, blank=True, related_name="jobs")
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="shards")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=1)
    losses = models.PositiveIntegerField(default=0, help_text="Attempts whose worker fell silent.")
    not_before = models.DateTimeField(null=True, blank=True)
    sent = models.DateTimeField(null=True, blank=True)
    worker = models.CharField(max_length=300, blank=True, help_text="The host and process that took it last.")
    heartbeat = models.DateTimeField(null=True, blank=True)
    finished = models.DateTimeField(null=True, blank=True)

    step = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(default=0.0, help_text="Of the current step, from 0 to 1.")
    message = models.TextField(blank=True, help_text="What came of it, or why it failed.")
    result = models.JSONField(default=dict, blank=True)
    output = models.FileField(upload_to=stored_name, blank=True)
    output_name = models.CharField(max_length=255, blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team", "kind", "key"],
                condition=models.Q(state__in=["queued", "running", "waiting"]) & ~models.Q(key=""),
                name="one_active_job_per_key",
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def is_postponed(self) -> bool:
        return self.state == self.State.QUEUED and bool(self.not_before and self.not_before > timezone.now())

    @property
    def can_cancel(self) -> bool:
        """An erasure has no point at which stopping would leave nothing changed."""
        return self.kind != self.Kind.ERASE

    @property
    def can_retry(self) -> bool:
        return self.state in (self.State.FAILED, self.State.CANCELLED)

    @property
    def has_lost_its_model(self) -> bool:
        """Whether the job was to add a version to a model that has since been deleted."""
        if self.params.get("model") is None:
            return False
        return self.classifier is None or self.classifier.stage != Stage.READY


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self, lane: str = Lane.MAIN) -> Self:
        return self.filter(lane=lane, seen__gte=timezone.now() - Worker.SILENCE)


class Worker(models.Model):
    SILENCE = timedelta(seconds=8)

    name = models.CharField(max_length=300, unique=True)
    lane = models.CharField(max_length=10, choices=Lane, default=Lane.MAIN)
    started = models.DateTimeField(auto_now_add=True)
    seen = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name


class ScheduleEntry(models.Model):
    """When a sweep last took up one entry of the timetable."""

    name = models.CharField(max_length=100, unique=True)
    last_turn = models.DateTimeField()

    class Meta:
        verbose_name_plural = "schedule entries"

    def __str__(self) -> str:
        return self.name


class Leased(models.Model):
    """A row that one worker at a time attends to. See `services.background.leases`."""

    lease_holder = models.CharField(max_length=32, blank=True, editable=False)
    lease_renewed = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True


class Pause(models.Model):
    """While this row exists, the site sends, reads, retrains and expires nothing. A restore makes it."""

    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Paused since {self.created:%Y-%m-%d %H:%M}"
