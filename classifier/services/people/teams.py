"""Making, naming and finding teams."""

import itertools

from django.db import transaction
from django.db.models import Count, Sum
from django.utils.text import slugify

from classifier.errors import Refusal
from classifier.models import Role, Team, User
from classifier.services import cleaning
from classifier.services.people import members

FIRST_TEAM = "My team"
SLUG_STEM_LENGTH = 50


@transaction.atomic
def create(name: str, *, owner: User | None) -> Team:
    """Make a team. Two may share a name, but each gets a slug of its own."""
    name = clean_name(name)
    team = _create_with_free_slug(name)
    if owner:
        members.add(team, owner, Role.OWNER)
    return team


def _create_with_free_slug(name: str) -> Team:
    stem = slugify(name)[:SLUG_STEM_LENGTH] or "team"
    slugs = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    while True:
        team, made = Team.objects.ready().get_or_create(slug=next(slugs), defaults={"name": name})
        if made:
            return team


def rename(team: Team, name: str) -> None:
    """Change a team's name. The slug stays, so links and scripts keep working."""
    team.name = clean_name(name)
    Team.objects.filter(pk=team.pk).update(name=team.name)


def clean_name(name: str) -> str:
    """Tidy the spacing of a team's name, and refuse one that is blank or too long."""
    name = " ".join(cleaning.storable(name).split())
    if not 0 < len(name) <= cleaning.NAME_LENGTH:
        raise Refusal(f"A team needs a name of at most {cleaning.NAME_LENGTH} characters.", field="name")
    return name


def contents(team: Team) -> dict[str, int]:
    """Count what deleting the team would remove, from stored tallies."""
    datasets = team.datasets.ready().aggregate(datasets=Count("pk"), examples=Sum("size", default=0))
    return {**datasets, "models": team.classifiers.ready().count(), "members": team.memberships.count()}


@transaction.atomic
def find(slug: str | None) -> Team:
    """Find the team that a command works on. The first is made on first use."""
    teams = list(Team.objects.ready())
    if not teams:
        administrator = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
        return create(slug or FIRST_TEAM, owner=administrator)
    chosen = [team for team in teams if slug in (None, team.slug)]
    if len(chosen) == 1:
        return chosen[0]
    advice = f"Choose one with --team: {', '.join(team.slug for team in teams)}."
    if slug:
        raise Refusal(f"There is no team “{slug}”. {advice}")
    raise Refusal(f"There are several teams. {advice}")
