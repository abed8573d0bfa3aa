import math
from typing import Any

from django.contrib.auth import login
from django.contrib.auth.views import LoginView
from django.http import HttpResponse

from classifier.models import User
from classifier.services.people import accounts
from classifier.web.accounts.forms import SignInForm
from classifier.web.pages import Request, page

sign_in = LoginView.as_view(template_name="accounts/sign_in.html", form_class=SignInForm)


def sign_in_as(request: Request, user: User) -> None:
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")


def locked_out(request: Any, response: HttpResponse, credentials: dict[str, str]) -> HttpResponse:
    """django-axes calls this in place of either sign-in page. It is the same for a name that nobody has."""
    wait = accounts.pause_remaining(credentials["username"], request.axes_ip_address)
    seconds = max(1, math.ceil(wait.total_seconds()))
    response = page(request, "accounts/locked_out.html", status=429, minutes=math.ceil(seconds / 60))
    response["Retry-After"] = seconds
    return response
