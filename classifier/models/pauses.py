from django.db import models


class Pause(models.Model):
    """While this row exists, the site sends, reads, retrains and expires nothing. A restore makes it."""

    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Paused since {self.created:%Y-%m-%d %H:%M}"
