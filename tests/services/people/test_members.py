import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from classifier.errors import Refusal
from classifier.models import Role, User
from classifier.services.people import accounts, invitations, members, teams


def at_once(*acts):
    """Whether each act succeeded. Each lingers before it commits, so that an unguarded rival would pass."""
    start = threading.Barrier(len(acts))

    def run(act):
        start.wait()
        try:
            with transaction.atomic():
                act()
                time.sleep(0.2)
        except Refusal:
            return False
        finally:
            connection.close()
        return True

    with ThreadPoolExecutor(len(acts)) as pool:
        return sorted(pool.map(run, acts))


def deactivate(user):
    user.is_active = False
    accounts.update(user)


WAYS_OUT = {
    "step down": lambda place: members.set_role(place, Role.EDITOR),
    "leave": members.remove,
    "be deactivated": lambda place: deactivate(place.user),
    "be deleted": lambda place: accounts.delete(place.user),
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_the_only_active_owner_cannot_go(cast, team, way):
    members.set_role(team.memberships.get(user=cast.editor), Role.OWNER)
    deactivate(cast.editor)
    with pytest.raises(Refusal, match="only owner of “Support”"):
        WAYS_OUT[way](team.memberships.get(user=cast.owner))
    assert members.is_only_owner(team, cast.owner)


@pytest.mark.parametrize("way", WAYS_OUT)
def test_of_two_owners_going_at_once_one_stays(transactional_db, cast, team, way):
    members.set_role(team.memberships.get(user=cast.editor), Role.OWNER)
    first, second = team.memberships.filter(role=Role.OWNER)
    assert at_once(lambda: members.remove(first), lambda: WAYS_OUT[way](second)) == [False, True]
    assert team.memberships.filter(role=Role.OWNER, user__is_active=True).count() == 1


def test_of_two_administrators_going_at_once_one_stays(transactional_db):
    first, second = (User.objects.create_superuser(name) for name in ("first", "second"))
    assert at_once(lambda: accounts.delete(first), lambda: deactivate(second)) == [False, True]
    assert User.objects.filter(is_active=True).count() == 1


def test_of_two_newcomers_using_one_link_at_once_one_gets_an_account(transactional_db, cast, team):
    invitation = invitations.find(invitations.create(team, Role.VIEWER, user=cast.owner))
    joins = [
        lambda name=name: invitations.accept(invitation, User(username=name)) for name in ("new1", "new2")
    ]
    assert at_once(*joins) == [False, True]
    assert User.objects.filter(username__startswith="new").count() == 1


def test_two_teams_of_one_name_can_be_made_at_once(transactional_db):
    assert at_once(*[lambda: teams.create("Twins", owner=None)] * 2) == [True, True]
