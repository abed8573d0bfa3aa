from django.db import models

from classifier.models.teams import Membership, Role, Team, User


class NarrowRole(models.IntegerChoices):
    """A role for a token that does one job and reads nothing. Each is below every member's role."""

    CLASSIFY = 1, "Classify only"
    SUBMIT = 2, "Submit only"


class Token(models.Model):
    """A key to the API. Only its digest is stored, and it is deleted with the membership that made it."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    role = models.PositiveSmallIntegerField(choices=[*NarrowRole.choices, *Role.choices])
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=12, editable=False, help_text="How the token begins.")
    user = models.ForeignKey(
        User, models.CASCADE, null=True, blank=True, related_name="tokens", help_text="None for a command's."
    )
    membership = models.ForeignKey(
        Membership,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="tokens",
        help_text="None if its user is a site administrator from outside the team.",
    )
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
