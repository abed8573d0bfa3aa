import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from classifier.models import Invitation, Role, User
from classifier.services.people import accounts, members
from tests.support.sites import PASSWORD

NEWCOMER = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def link(signed_in):
    invite = reverse("invite", args=["support"])
    return (
        signed_in("owner").post(invite, {"role": Role.LABELLER.value, "note": "the new desk"}).context["link"]
    )


def role_of(name, team):
    return team.memberships.filter(user__username=name).values_list("role", flat=True).first()


def test_a_newcomer_makes_an_account_and_joins_and_the_link_is_then_dead(team, link, client):
    assert "Join <bdi>Support</bdi>" in client.get(link).text
    assert client.post(link, {**NEWCOMER, "is_superuser": "on"}, follow=True).context["team"] == team
    assert role_of("newcomer", team) == Role.LABELLER
    assert Client().post(link, {**NEWCOMER, "username": "second"}).status_code == 404
    assert not User.objects.filter(username="second").exists()
    assert not User.objects.filter(is_superuser=True).exists()


@pytest.mark.parametrize("mistake", [{"username": "OWNER"}, {"password2": "other"}, {"username": "a\0b"}])
def test_a_mistake_in_the_form_does_not_use_the_link_up(link, client, mistake):
    assert client.post(link, NEWCOMER | mistake).context["form"].errors
    assert client.post(link, NEWCOMER).status_code == 302


def test_someone_with_an_account_joins_by_pressing_not_by_opening(cast, team, link, signed_in):
    outsider = signed_in("outsider")
    outsider.get(link)
    assert role_of("outsider", team) is None
    outsider.post(link)
    assert (role_of("outsider", team), role_of("outsider", cast.other_team)) == (Role.LABELLER, Role.OWNER)


def test_a_link_raises_a_members_role_but_never_lowers_it(team, link, signed_in):
    assert "still works for someone else" in signed_in("owner").post(link, follow=True).text
    signed_in("viewer").post(link)
    assert (role_of("owner", team), role_of("viewer", team)) == (Role.OWNER, Role.LABELLER)


def test_the_key_is_neither_stored_nor_shown_again(link, signed_in):
    key = link.split("/")[-2]
    listing = signed_in("owner").get(reverse("members", args=["support"])).text
    assert "the new desk" in listing
    assert key not in listing + str(Invitation.objects.values().get())
    assert "the new desk" not in signed_in("editor").get(reverse("members", args=["support"])).text


def test_the_link_begins_with_the_public_address(signed_in, settings):
    settings.PUBLIC_URL = "https://bayes.example.org"
    page = signed_in("owner").post(reverse("invite", args=["support"]), {"role": Role.VIEWER.value})
    assert page.context["link"].startswith("https://bayes.example.org/invitations/")


def test_an_expired_link_is_dead_and_does_not_name_the_team(link, client):
    Invitation.objects.update(expires=timezone.now())
    page = client.get(link)
    assert (page.status_code, "Support" in page.text) == (404, False)


def test_a_revoked_link_is_dead(link, client, signed_in):
    signed_in("owner").post(reverse("invitation_revoke", args=["support", Invitation.objects.get().pk]))
    assert client.post(link, NEWCOMER).status_code == 404


@pytest.mark.parametrize("loss", ["demoted", "removed", "deactivated", "deleted"])
def test_a_link_dies_for_good_with_its_makers_right_to_invite(cast, team, link, client, loss):
    members.set_role(team.memberships.get(user=cast.editor), Role.OWNER)
    maker = team.memberships.get(user=cast.owner)
    if loss == "demoted":
        members.set_role(maker, Role.EDITOR)
        members.set_role(maker, Role.OWNER)
    elif loss == "removed":
        members.remove(maker)
        members.add(team, cast.owner, Role.OWNER)
    elif loss == "deactivated":
        for cast.owner.is_active in (False, True):
            accounts.update(cast.owner)
    else:
        accounts.delete(cast.owner)
    assert client.get(link).status_code == 404
