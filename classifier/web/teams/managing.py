"""Making, renaming and deleting a team."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.models import Role, Team
from classifier.services.operations import deletion
from classifier.services.people import teams
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.teams.forms import DeletionForm, NameForm


def new_team(request: Request) -> HttpResponse:
    form = NameForm(**posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(teams.create(form.cleaned_data["name"], owner=request.user))
    return page(request, "teams/new.html", form=form)


def team_settings(request: Request, slug: str) -> HttpResponse:
    team = access.team(request.user, slug, Role.OWNER)
    form = NameForm(initial={"name": team.name}, **posted(request))
    if form.is_valid():
        with refusals_on(form):
            teams.rename(team, form.cleaned_data["name"])
            messages.success(request, "The team has been renamed.")
            return redirect("team_settings", slug)
    return settings_page(request, team, form, DeletionForm(team))


@require_POST
def delete(request: Request, slug: str) -> HttpResponse:
    team = access.team(request.user, slug, Role.OWNER)
    form = DeletionForm(team, data=request.POST)
    if not form.is_valid():
        return settings_page(request, team, NameForm(initial={"name": team.name}), form)
    deletion.delete_team(team)
    messages.success(request, f"The team “{team}” has been deleted.")
    return redirect("home")


def settings_page(request: Request, team: Team, naming: NameForm, deleting: DeletionForm) -> HttpResponse:
    contents = teams.contents(team)
    return page(
        request, "teams/settings.html", team=team, naming=naming, deleting=deleting, contents=contents
    )
