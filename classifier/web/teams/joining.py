from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from classifier.models import Invitation
from classifier.services.people import invitations
from classifier.web import errors
from classifier.web.accounts.forms import NewAccountForm
from classifier.web.accounts.sign_in import sign_in_as
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.repeats import tickets


@login_not_required
@never_cache
@sensitive_post_parameters()
def invitation(request: Request, key: str) -> HttpResponse:
    invitation = invitations.find(key)
    if invitation is None:
        return errors.problem(request, 404, "This invitation does not work", invitations.DEAD)
    if not request.user.is_authenticated:
        return join_as_newcomer(request, invitation)
    if invitations.adds_nothing(invitation, request.user):
        messages.info(request, "You are already in this team, so the link still works for someone else.")
        return redirect(invitation.team)
    if request.method == "POST":
        tickets.spend(request)
        invitations.accept(invitation, request.user)
        return welcome(request, invitation)
    return offer(request, invitation, None)


def join_as_newcomer(request: Request, invitation: Invitation) -> HttpResponse:
    form = NewAccountForm(**posted(request))
    if form.is_valid():
        with refusals_on(form):
            user = form.save(commit=False)
            tickets.spend(request)
            invitations.accept(invitation, user)
            sign_in_as(request, user)
            return welcome(request, invitation)
    return offer(request, invitation, form)


def offer(request: Request, invitation: Invitation, form: NewAccountForm | None) -> HttpResponse:
    return page(request, "teams/invitation.html", invitation=invitation, form=form)


def welcome(request: Request, invitation: Invitation) -> HttpResponse:
    role = invitation.get_role_display().lower()
    messages.success(request, f"Welcome to “{invitation.team}”. Your role is {role}.")
    return redirect(invitation.team)
