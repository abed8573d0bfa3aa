"""Who is in a team, and in what role. A team never loses its last active owner.

Every change holds the team's row, so two owners cannot each leave the other in charge.
A user's row is always locked before a team's.
"""

from django.db import transaction

from classifier.errors import Refusal
from classifier.models import Invitation, Membership, Role, Team, User


def lock(team: Team) -> None:
    """Hold the team's row until the transaction ends. Refuses a team that was deleted."""
    if not Team.objects.ready().select_for_update(no_key=True).filter(pk=team.pk).values_list("pk"):
        raise Refusal(f"The team “{team}” has been deleted.")


def lock_user(user: User) -> None:
    """Hold the user's row until the transaction ends. Refuses an account that is not active."""
    if not User.objects.select_for_update(no_key=True).filter(pk=user.pk, is_active=True).values_list("pk"):
        raise Refusal(f"The account of {user} is not active.")


@transaction.atomic
def add(team: Team, user: User, role: Role) -> Membership:
    """Put a user in a team that they are not in yet."""
    lock_user(user)
    lock(team)
    membership, made = team.memberships.get_or_create(user=user, defaults={"role": role})
    if not made:
        raise Refusal(f"{user} is already in “{team}”.")
    return membership


@transaction.atomic
def set_role(membership: Membership, role: Role) -> None:
    """Change a member's role."""
    lock(membership.team)
    if role != Role.OWNER:
        require_other_owner(membership.team, membership.user)
    if not Membership.objects.filter(pk=membership.pk).update(role=role):
        raise Refusal(f"{membership.user} is no longer in “{membership.team}”.")
    membership.role = role
    drop_dead_invitations(membership.user)


@transaction.atomic
def remove(membership: Membership) -> None:
    """Take a member out of the team, with their API tokens. What they labelled and imported stays."""
    lock(membership.team)
    require_other_owner(membership.team, membership.user)
    Membership.objects.filter(pk=membership.pk).delete()
    drop_dead_invitations(membership.user)


def is_only_owner(team: Team, user: User) -> bool:
    """Tell whether this user is the team's one active owner."""
    owners = team.memberships.filter(role=Role.OWNER, user__is_active=True)
    return list(owners.values_list("user", flat=True)[:2]) == [user.pk]


def require_other_owner(team: Team, user: User) -> None:
    """Refuse if the team would have no active owner without this user."""
    if is_only_owner(team, user):
        raise Refusal(
            f"{user} is the only owner of “{team}”. Make someone else an owner first, or delete the team."
        )


def drop_dead_invitations(maker: User) -> None:
    """Delete the links that this user may not make any more, so that a role given back revives none."""
    made = Invitation.objects.filter(created_by=maker)
    made.exclude(pk__in=made.usable()).delete()
