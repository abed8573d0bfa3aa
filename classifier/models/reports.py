"""What reports keep: finished ones, an inbox's past, a file's answers, and who is mailed."""

from django.db import models

from classifier.models.classifiers import Classifier, Version
from classifier.models.datasets import Dataset
from classifier.models.jobs import Job
from classifier.models.questions import Question
from classifier.models.teams import Team, User


class KeptReport(models.Model):
    """A report that took a job to count. It serves while its texts are as they were, for a day at most."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="kept_reports")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, blank=True, related_name="+")
    classifier = models.ForeignKey(Classifier, models.CASCADE, null=True, blank=True, related_name="+")
    key = models.CharField(max_length=64, unique=True, help_text="A digest of what was asked.")
    state = models.CharField(max_length=64, help_text="A digest of how the texts stood.")
    content = models.BinaryField(help_text="JSON, which names the values of category columns.")
    finished = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Kept report {self.pk}"


class PastDay(models.Model):
    """The sums of one day's conversations that an inbox has deleted for their age. They hold no text."""

    classifier = models.ForeignKey(Classifier, models.CASCADE, related_name="past_days", verbose_name="model")
    question = models.ForeignKey(Question, models.CASCADE, null=True, blank=True, related_name="+")
    day = models.DateField()
    texts = models.PositiveIntegerField(default=0, help_text="With those that had no answer.")
    unfamiliar = models.PositiveIntegerField(default=0)
    sums = models.BinaryField(null=True, help_text="`bayes.shares.Sums`, with labels' keys for their names.")

    class Meta:
        constraints = [
            models.UniqueConstraint("classifier", "question", "day", name="one_past_per_question_and_day"),
            models.UniqueConstraint(
                "classifier", "day", condition=models.Q(question=None), name="one_past_per_day"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.day} in {self.classifier}"


class FileAnswers(models.Model):
    """A version's probabilities for some rows of a classified file. They go with the job's download."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="file_answers")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    first_row = models.PositiveIntegerField()
    probabilities = models.BinaryField(help_text="See `services.predictions.packing`.")
    unfamiliar = models.BinaryField(help_text="A byte for each row.")

    class Meta:
        verbose_name_plural = "file answers"
        constraints = [models.UniqueConstraint("job", "version", "first_row", name="one_answer_per_file_row")]

    def __str__(self) -> str:
        return f"Answers for {self.job}"


class ReportMail(models.Model):
    """A report that one member is sent at intervals."""

    class Every(models.TextChoices):
        WEEK = "week", "Every Monday"
        MONTH = "month", "On the first of each month"

    team = models.ForeignKey(Team, models.CASCADE, related_name="report_mails")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, blank=True, related_name="+")
    classifier = models.ForeignKey(
        Classifier, models.CASCADE, null=True, blank=True, related_name="+", verbose_name="model"
    )
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, help_text="A digest of the choices.")
    choices = models.JSONField(help_text="What to report on, by keys alone.")
    every = models.CharField(max_length=10, choices=Every)
    due = models.DateTimeField(db_index=True)
    is_owed = models.BooleanField(default=False, help_text="It has fallen due, and has not been sent.")

    class Meta:
        constraints = [models.UniqueConstraint("user", "key", name="one_mail_per_report")]

    def __str__(self) -> str:
        return f"Report {self.pk} for {self.user}"
