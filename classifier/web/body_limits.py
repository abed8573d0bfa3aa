"""How long a request's body may be on each route. A longer one is refused by its length, unread."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import InterfaceError, OperationalError, close_old_connections
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, ResolverMatch, resolve
from django.utils.deprecation import MiddlewareMixin
from django_htmx.middleware import HtmxDetails

from classifier.services.inbox import form_files, public_forms
from classifier.web import errors
from classifier.web.middleware import SignInMiddleware

KILOBYTE = 1024
# Decoding a form takes up to a hundred times its length in memory, so a stranger may send little.
ANONYMOUS_BYTES = 256 * KILOBYTE
# For the other fields of a form with a file.
FORM_ALLOWANCE = KILOBYTE * KILOBYTE
FILE_ROUTES = {"upload", "classify_file", "evaluate_file"}
MAIL_ROUTE = "submit"
API = "api/"
PUBLIC_FORMS = "f/"


@dataclass(frozen=True)
class Limit:
    """`refusal` is None where the view refuses by itself, with a page of its own."""

    bytes: int
    refusal: str | None


def bytes_allowed(path: str) -> int:
    """Give the longest body that the server should read for this path. It is asked before the request."""
    try:
        route = resolve(path)
    except Resolver404:
        return ANONYMOUS_BYTES
    if not route.route.startswith(PUBLIC_FORMS):
        return limit_of(route).bytes
    close_old_connections()
    return of_public_form(route.kwargs["key"])


def of_public_form(key: str) -> int:
    """Give the longest post to a form. In an outage any may take files, so that its text is shown again."""
    try:
        form = public_forms.with_key(key)
    except (OperationalError, InterfaceError):
        return settings.MAX_SUBMISSION_BYTES + settings.MAX_FORM_FILES_BYTES
    return form_files.longest_post(form) if form else settings.MAX_SUBMISSION_BYTES


def limit_of(route: ResolverMatch) -> Limit:
    """Give a route's limit on bodies, and the words for one that is past it."""
    ordinary = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if route.route.startswith(PUBLIC_FORMS):
        return Limit(settings.MAX_SUBMISSION_BYTES, None)
    if route.route.startswith(API) and route.url_name == MAIL_ROUTE:
        most = settings.MAX_MAIL_BYTES
        return Limit(most, f"The body is larger than the limit of {_size(most)} for a mail.")
    if route.route.startswith(API):
        return Limit(ordinary, f"The body is larger than the limit of {_size(ordinary)}. Send it in parts.")
    if route.url_name in FILE_ROUTES:
        return _file_limit(settings.MAX_FILE_BYTES, "a file")
    if route.url_name == "model_upload":
        return _file_limit(settings.MAX_MODEL_BYTES, "a model")
    if not _needs_sign_in(route):
        refusal = f"That is past the limit of {_size(ANONYMOUS_BYTES)} for this page. Go back and shorten it."
        return Limit(ANONYMOUS_BYTES, refusal)
    return Limit(
        ordinary, f"That is past the limit of {_size(ordinary)} for one form. Upload it as a file instead."
    )


def _file_limit(most: int, what: str) -> Limit:
    return Limit(most + FORM_ALLOWANCE, f"The file is larger than the limit of {_size(most)} for {what}.")


def _size(count: int) -> str:
    if count < settings.MEGABYTE:
        return f"{count // KILOBYTE} KB"
    return f"{count // settings.MEGABYTE} MB"


class BodyLimitMiddleware(MiddlewareMixin):
    """It must come before any middleware that reads a form, and so before sessions too."""

    def process_request(self, request: Any) -> HttpResponse | None:
        return refuse_long_body(request)


def refuse_long_body(request: Any) -> HttpResponse | None:
    """Give the refusal of a body that is too long for its route, or for a stranger."""
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if not length.isdecimal() or int(length) <= ANONYMOUS_BYTES:
        return None
    try:
        route = resolve(request.path_info)
    except Resolver404:
        return None
    limit = limit_of(route)
    if limit.refusal and int(length) > limit.bytes:
        return errors.problem(request, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "Too much at once", limit.refusal)
    if _needs_sign_in(route) and not _has_session(request):
        request.htmx = HtmxDetails(request)
        return SignInMiddleware(route.func).handle_no_permission(request, route.func)
    return None


def _needs_sign_in(route: ResolverMatch) -> bool:
    return getattr(route.func, "login_required", True) and not route.route.startswith(API)


def _has_session(request: HttpRequest) -> bool:
    return SESSION_KEY in SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
