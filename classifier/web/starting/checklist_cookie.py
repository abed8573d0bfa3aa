"""Whether someone is following a team's checklist. It is kept in a cookie, until the browser closes."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from classifier.models import Team

COOKIE = "checklist"


def begin(response: HttpResponse, team: Team) -> HttpResponse:
    """Have the model's pages name the next step, from this response on."""
    response.set_cookie(
        COOKIE, team.slug, secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax"
    )
    return response


def end(response: HttpResponse) -> HttpResponse:
    """Stop naming the next step."""
    response.delete_cookie(COOKIE, samesite="Lax")
    return response


def is_following(request: HttpRequest, team: Team) -> bool:
    """Whether this browser has begun the team's checklist, and has not seen it finished."""
    return request.COOKIES.get(COOKIE) == team.slug
