from django.db import models


class Leased(models.Model):
    """A row that one worker at a time attends to. See `services.background.leases`."""

    lease_holder = models.CharField(max_length=32, blank=True, editable=False)
    lease_renewed = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True
