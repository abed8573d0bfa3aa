"""A short way for the API's calls, which have no use for sessions, CSRF, htmx or static files.

Passing through all of those takes about as long as classifying a text.
"""

from collections.abc import Callable
from typing import cast

from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse
from django.urls import resolve

from classifier.web import body_limits
from classifier.web.middleware import explain_failure, refuse_nul

_API = "/api/v1/"
_REFERENCE_PAGE = f"{_API}docs"
_NEVER_A_PAGE = "default-src 'none'; frame-ancestors 'none'"

_Handler = Callable[[HttpRequest], HttpResponse]


class ApiMiddleware:
    """Answers a call of the API itself, so that it skips all the middleware that follows in the settings."""

    def __init__(self, get_response: _Handler) -> None:
        self.get_page = get_response
        self.get_answer = cast(_Handler, convert_exception_to_response(_answer))

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(_API) or request.path_info == _REFERENCE_PAGE:
            return self.get_page(request)
        response = self.get_answer(request)
        response["Content-Security-Policy"] = _NEVER_A_PAGE
        return response


def _answer(request: HttpRequest) -> HttpResponse:
    request.get_host()  # which refuses an unknown one
    if refusal := refuse_nul(request) or body_limits.refuse_long_body(request):
        return refusal
    route = request.resolver_match = resolve(request.path_info)
    try:
        return route.func(request, **route.kwargs)
    except Exception as error:
        response = explain_failure(request, error)
        if response is None:
            raise
        return response
