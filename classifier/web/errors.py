"""Error pages. An htmx request gets the message alone, which the page shows as a notice."""

import logging
import sys
from typing import Any

from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from classifier.api import errors as api_errors
from classifier.services import failures

log = logging.getLogger(__name__)


def problem(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return api_errors.response(status, message)
    if request.headers.get("HX-Request"):
        return HttpResponse(message, "text/plain; charset=utf-8", status=status)
    # The navigation needs the database, which may be what failed.
    with_navigation = request if status < 500 and hasattr(request, "user") else None
    context = {"title": title, "message": message}
    return HttpResponse(render_to_string("error.html", context, with_navigation), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        message = "This site is not set up for this address. Set CLEARBAYES_PUBLIC_URL to it, and restart."
        return problem(request, 400, "Unknown address", message)
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent):
        message = "That is past the limit for one form. Upload it as a file instead."
        return problem(request, 413, "Too much at once", message)
    return problem(request, 400, "That cannot be done", "The request could not be understood.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    reason = str(exception) or "You may not do this."
    return problem(request, 403, "Not allowed", f"{reason} An owner of the team can change your role.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "There is nothing here. It may have been deleted, or belong to a team that you are not in."
    return problem(request, 404, "Not found", message)


def sign_in_again(request: Any) -> HttpResponse:
    """After a button or a fragment, signing in leads back to the page that held it."""
    held = request.htmx.current_url_abs_path if request.htmx else request.headers.get("Referer")
    address = reverse("sign_in", query={"next": held or "/", "expired": "1"})
    return HttpResponseClientRedirect(address) if request.htmx else HttpResponseRedirect(address)


def csrf_failure(request: Any, reason: str = "") -> HttpResponse:
    needs_sign_in = getattr(request.resolver_match.func, "login_required", True)
    if request.htmx and needs_sign_in and not request.user.is_authenticated:
        return sign_in_again(request)  # The cookie for forms went with the sign-in's.
    if "Origin" in reason or "Referer" in reason:
        message = (
            "The form came from an address that this site does not know as its own. "
            "Set CLEARBAYES_PUBLIC_URL to the address in the browser, and restart."
        )
    else:
        message = "The page had expired, or cookies are off. Go back, reload it and try again."
    return problem(request, 403, "The form was not accepted", message)


def unavailable(request: HttpRequest, error: BaseException | None) -> HttpResponse:
    log.error("The database or the disk failed a request: %s", type(error).__name__)
    message = "The database is not answering, or the disk is full. Nothing was changed. Try again shortly."
    response = problem(request, 503, "Temporarily unavailable", message)
    response["Retry-After"] = "5"
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    if failures.is_outage(error := sys.exception()) or failures.is_lack_of_space(error):
        return unavailable(request, error)
    return problem(
        request, 500, "Something went wrong", "The fault is ours. The server's log says where it is."
    )
