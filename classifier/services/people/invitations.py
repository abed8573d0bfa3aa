"""Joining a team through a link that works once. Only a hash of the link's key is stored."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Invitation, Role, Team, User
from classifier.services.people import accounts, members

LIFE = timedelta(days=7)
DEAD = "It has been used or revoked, or has expired. Ask an owner of the team for a new one."


def digest(key: str) -> str:
    """Hash a link's key into the form that is stored."""
    return hashlib.sha256(key.encode()).hexdigest()


@transaction.atomic
def create(team: Team, role: Role, *, note: str = "", user: User) -> str:
    """Make an invitation, and give its link's key, which cannot be read again."""
    members.lock(team)
    team.invitations.filter(expires__lte=timezone.now()).delete()
    key = secrets.token_urlsafe(24)
    team.invitations.create(
        role=role, note=note, digest=digest(key), created_by=user, expires=timezone.now() + LIFE
    )
    return key


def find(key: str) -> Invitation | None:
    """Find the invitation that has this key, if it still works."""
    return Invitation.objects.usable().select_related("team", "created_by").filter(digest=digest(key)).first()


def revoke(invitation: Invitation) -> None:
    """Stop the link from working."""
    Invitation.objects.filter(pk=invitation.pk).delete()


def adds_nothing(invitation: Invitation, user: User) -> bool:
    """Tell whether the user already has the invitation's role, or a higher one."""
    return invitation.team.memberships.filter(user=user, role__gte=invitation.role).exists()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Use up the invitation, and put the user in its team.

    A user who is not saved yet is saved only if the link still works. A role is never lowered.
    """
    if user.pk is None:
        accounts.create(user)
    members.lock_user(user)
    members.lock(invitation.team)
    if adds_nothing(invitation, user):
        return
    deleted, _ = Invitation.objects.usable().filter(pk=invitation.pk).delete()
    if not deleted:
        raise Refusal(f"This invitation no longer works. {DEAD}")
    invitation.team.memberships.update_or_create(user=user, defaults={"role": invitation.role})
