"""Mailboxes that are read into a model's inbox."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from classifier.models.classifiers import Classifier
from classifier.models.jobs import Leased

NAME_LENGTH = 255
IMAP_PORT = 993


class Mailbox(Leased):
    """One folder of an IMAP account, and how far it has been read."""

    classifier = models.ForeignKey(Classifier, models.CASCADE, related_name="mailboxes", verbose_name="model")
    host = models.CharField(max_length=NAME_LENGTH)
    port = models.PositiveIntegerField(default=IMAP_PORT)
    username = models.CharField(max_length=NAME_LENGTH)
    password = models.TextField(editable=False, help_text="Sealed under the site's secret key.")
    folder = models.CharField(max_length=NAME_LENGTH, default="INBOX")
    is_paused = models.BooleanField("paused", default=False)
    created = models.DateTimeField(auto_now_add=True)

    # The server numbers a folder's mails, and changes its UIDVALIDITY if it ever numbers them afresh.
    uid_validity = models.PositiveBigIntegerField(default=0)
    last_uid = models.PositiveBigIntegerField(default=0, help_text="The mails up to this one have been read.")
    tries = models.PositiveIntegerField(default=0, help_text="How often the next mail has been begun.")
    wanted_since = models.DateTimeField(
        null=True, blank=True, help_text="Earlier mail was not asked for. Null if it all was."
    )
    recheck_through = models.PositiveBigIntegerField(
        default=0,
        help_text="The mails up to this one were numbered afresh, and may be from before that time.",
    )

    next_check = models.DateTimeField(default=timezone.now)
    checked = models.DateTimeField(null=True, blank=True, help_text="When it was last tried.")
    problem = models.TextField(blank=True, help_text="Why that failed.")

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "mailboxes"

    def __str__(self) -> str:
        return f"{self.folder} of {self.username} at {self.host}"

    def get_absolute_url(self) -> str:
        return reverse("mailbox", args=[self.classifier_id, self.pk])


class SeenMail(models.Model):
    """That a mail was read. It outlasts the submission, so that a deleted message does not come back."""

    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="seen")
    digest = models.CharField(max_length=64, blank=True, help_text="Blank for a mail that could not be read.")
    uid = models.PositiveBigIntegerField()
    arrived = models.DateTimeField(help_text="When the mail server received it.")
    problem = models.TextField(blank=True, help_text="Why it was left out.")

    class Meta:
        indexes = [models.Index(fields=["mailbox", "digest"], name="seen_mail_by_digest")]

    def __str__(self) -> str:
        return f"Mail {self.uid}"
