"""API tokens. One acts with its own role or its maker's present one, whichever is lower."""

import hashlib
import secrets
from dataclasses import dataclass
from functools import cached_property

from django.db import connection
from django.db.models import QuerySet

from classifier import access
from classifier.errors import Refusal
from classifier.models import Role, Stage, Team, Token, User
from classifier.services import cleaning

ROLES = (Role.VIEWER, Role.LABELLER, Role.EDITOR)
PREFIX = "cb_"
# Every request asks this, and the ORM takes longer to write it than a whole calculation takes.
HOLDER = f"""
    SELECT token.id, token.team_id, token.user_id, token.role,
        maker.is_active, maker.is_superuser, member.role
    FROM classifier_token token
    JOIN classifier_team team ON team.id = token.team_id AND team.stage = '{Stage.READY}'
    LEFT JOIN classifier_user maker ON maker.id = token.user_id
    LEFT JOIN classifier_membership member ON member.id = token.membership_id
    WHERE token.digest = %s
"""


@dataclass(frozen=True)
class Grant:
    """What a token allows at this moment."""

    token_id: int
    team_id: int
    user_id: int | None
    role: Role

    @cached_property
    def user(self) -> User | None:
        return User.objects.filter(pk=self.user_id).first() if self.user_id else None


def create(team: Team, *, name: str, role: Role, user: User | None) -> str:
    """The token itself, which cannot be had again."""
    if role not in ROLES or (user and role > (access.role_in(user, team.pk) or 0)):
        raise Refusal("A token can be a viewer, a labeller or an editor, and cannot outrank you.")
    secret = PREFIX + secrets.token_hex(24)
    Token.objects.create(
        team=team,
        name=cleaning.storable(name).strip()[: cleaning.NAME_LENGTH],
        role=role,
        digest=digest(secret),
        hint=secret[: len(PREFIX) + 6],
        user=user,
        membership=team.memberships.filter(user=user).first() if user else None,
    )
    return secret


def digest(secret: str) -> str:
    """A token is too random to guess, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def authenticate(secret: str) -> Grant | None:
    with connection.cursor() as cursor:
        cursor.execute(HOLDER, [digest(secret)])
        found = cursor.fetchall()
    for pk, team_id, user_id, role, is_active, is_superuser, members_role in found:
        if user_id is None or (is_active and is_superuser):
            return Grant(pk, team_id, user_id, Role(role))
        if is_active and members_role:
            return Grant(pk, team_id, user_id, Role(min(role, members_role)))
    return None


def managed_by(user: User, team: Team) -> QuerySet[Token]:
    """Owners see and revoke all of a team's tokens; other members, their own."""
    everyones = Token.objects.filter(team=team)
    return everyones if access.role_in(user, team.pk) == Role.OWNER else everyones.filter(user=user)


def revoke(token: Token) -> None:
    token.delete()
