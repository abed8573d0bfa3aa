from django.db import models


class Receipt(models.Model):
    """That a form was sent, and where it led. Nothing in it can be read from the database alone."""

    digest = models.CharField(max_length=64, unique=True, help_text="A keyed hash of all that was sent.")
    reply = models.TextField(blank=True, help_text="Sealed under what was sent. Blank until it is answered.")
    page = models.CharField(max_length=64, blank=True, help_text="A keyed hash of the sender and the page.")
    onward = models.TextField(blank=True, help_text="Sealed. Where a page that was used up leads.")
    expires = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["page"], condition=~models.Q(page=""), name="receipts_by_page")]

    def __str__(self) -> str:
        return f"Receipt {self.pk}"
