"""Conversations, and the Message-IDs by which a reply finds its own."""

from django.db import models

from classifier.models.classifiers import Classifier
from classifier.models.teams import User


class Conversation(models.Model):
    """A message and the replies to it. It lasts as long as any of them."""

    classifier = models.ForeignKey(
        Classifier, models.CASCADE, related_name="conversations", verbose_name="model"
    )
    is_split_off = models.BooleanField(default=False, help_text="A person made it, so it is never merged.")
    is_in_past = models.BooleanField(
        null=True, blank=True, help_text="Its first message has expired, so a `PastDay` counts it."
    )
    held_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    held_until = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Conversation {self.pk}"


class MailId(models.Model):
    """A Message-ID that a message has or answers. It can name a person, so only a keyed digest is kept."""

    submission = models.ForeignKey("classifier.Submission", models.CASCADE, related_name="mail_ids")
    digest = models.UUIDField(db_index=True, help_text="It differs from inbox to inbox.")
    steps_back = models.PositiveSmallIntegerField(
        help_text="0 for the message's own, 1 for the mail that it answers, 2 for the one before."
    )

    def __str__(self) -> str:
        return f"Mail id {self.pk}"
