from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect

from classifier.services.operations import installation
from classifier.web import errors
from classifier.web.accounts.forms import NewAccountForm
from classifier.web.accounts.sign_in import sign_in_as
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.repeats import tickets


@login_not_required
def setup(request: Request, key: str) -> HttpResponse:
    if not installation.is_setup_key(key):
        return errors.problem(
            request, 404, "This link does not work", "It may have been used. Sign in instead."
        )
    form = NewAccountForm(**posted(request))
    if form.is_valid():
        with refusals_on(form):
            user = form.save(commit=False)
            tickets.spend(request)
            team = installation.create_administrator(user)
            sign_in_as(request, user)
            return redirect(team)
    return page(request, "accounts/setup.html", form=form)
