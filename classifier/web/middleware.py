from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_cache_control, patch_vary_headers
from django.utils.deprecation import MiddlewareMixin

from classifier.errors import Conflict, Refusal
from classifier.web import errors


class SignInMiddleware(LoginRequiredMiddleware):
    """Every page needs a sign-in unless it is marked `login_not_required`. The API has its tokens."""

    def process_view(self, request: HttpRequest, *view: Any) -> Any:
        return None if request.path.startswith("/api/") else super().process_view(request, *view)

    def handle_no_permission(self, request: Any, view_func: Any) -> Any:
        if not request.htmx and request.method in ("GET", "HEAD"):
            return super().handle_no_permission(request, view_func)
        return errors.sign_in_again(request)


class PageMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        return refuse_nul(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return explain_failure(request, error)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        patch_vary_headers(response, ["HX-Request"])
        if settings.SESSION_COOKIE_NAME in request.COOKIES:
            # Or Back would show the team's data to whoever uses the browser after signing out.
            patch_cache_control(response, private=True, no_store=True)
        return response


def refuse_nul(request: HttpRequest) -> HttpResponse | None:
    """Give the refusal of an address with a NUL character, which no database can be asked about."""
    if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
        return errors.problem(request, 400, "That cannot be done", "An address cannot hold a NUL character.")
    return None


def explain_failure(request: HttpRequest, error: Exception) -> HttpResponse | None:
    """Give the response to a view's refusal or to an outage, or None for any other error."""
    if isinstance(error, Refusal):
        status = 409 if isinstance(error, Conflict) else 400
        return errors.problem(request, status, "That cannot be done", str(error))
    if isinstance(error, OperationalError | InterfaceError):
        return errors.unavailable(request, error)
    return None
