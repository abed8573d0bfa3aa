"""The queues of unlabelled and suspect examples: their order, who holds which, and what people did."""

from django.db import models

from classifier.models.classifiers import Version
from classifier.models.datasets import Dataset, Origin
from classifier.models.questions import Question
from classifier.models.teams import Token, User


class Claim(models.Model):
    """An example that a person or a token holds. Nobody else is handed it until the claim expires."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="claims")
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    token = models.ForeignKey(Token, models.CASCADE, null=True, blank=True, related_name="+")
    number = models.PositiveIntegerField()
    expires = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint("dataset", "number", name="one_claim_per_example")]

    def __str__(self) -> str:
        return f"{self.user or self.token} holds example {self.number}"


class Handout(models.Model):
    """Why the queue asked a question of an example. It outlasts the claim: the answer may come much later."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="handouts", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    origin = models.CharField(max_length=10, choices=Origin)

    class Meta:
        constraints = [
            models.UniqueConstraint("dataset", "number", "question", name="one_handout_per_question")
        ]

    def __str__(self) -> str:
        return f"Example {self.number}, {self.origin}"


class Skip(models.Model):
    """A question of an example that a person or a token left unanswered, and is not asked again."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="skips")
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    token = models.ForeignKey(Token, models.CASCADE, null=True, blank=True, related_name="+")
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint("question", "user", "number", name="one_skip_per_person"),
            models.UniqueConstraint("question", "token", "number", name="one_skip_per_token"),
        ]

    def __str__(self) -> str:
        return f"{self.user or self.token} skipped example {self.number}"


class Ranking(models.Model):
    """The unlabelled examples of which a version is least certain. It can always be made again."""

    version = models.OneToOneField(Version, models.CASCADE, related_name="+")
    numbers = models.JSONField(help_text="The least certain first.")
    dataset_size = models.PositiveIntegerField(help_text="At the time. Any other size means new examples.")
    verdicts = models.JSONField(
        default=dict, blank=True, help_text="The id of its label for some typical examples, by their numbers."
    )

    def __str__(self) -> str:
        return f"Ranking by {self.version}"


class CentralOrder(models.Model):
    """The unlabelled examples that stand for the most others. It can always be made again."""

    question = models.OneToOneField(Question, models.CASCADE, related_name="+")
    numbers = models.JSONField(help_text="The most central first.")
    last_number = models.PositiveIntegerField(help_text="The dataset's, at the time.")

    def __str__(self) -> str:
        return f"Central examples for {self.question}"


class KeptLabel(models.Model):
    """A suspect label that someone looked at and kept. It holds until the example changes.

    The example's row is named by `number` and `added`: a foreign key would make Django delete a
    dataset's examples one by one.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="kept_labels", db_index=False)
    number = models.PositiveIntegerField()
    added = models.PositiveIntegerField()
    label = models.ForeignKey(
        "Label",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="The label in doubt. Blank for the question that holds names.",
    )
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("dataset", "number", "added", "label", name="one_keep_per_label")
        ]

    def __str__(self) -> str:
        return f"The label of example {self.number}"
