"""Answering a repeated post with the first one's reply.

This stands outside the session and CSRF middleware, since the first post may have replaced both cookies.
"""

import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import Resolver404, resolve

from classifier.services import receipts
from classifier.web import errors
from classifier.web.repeats import tickets
from classifier.web.repeats.replies import Reply

# These post at every key press, and store nothing.
ONLY_CALCULATE = {"playground", "model", "erasure_search"}
# A reset link has an allowance of its own, and must be sent again if its mail failed. A hold is only renewed.
NO_RECEIPT = {*ONLY_CALCULATE, "password_reset", "submission_hold"}
# Sending one of these pages' forms removes the page. Coming back to it leads where the form led.
USED_UP = {
    "setup",
    "invitation",
    "preview",
    "classify_upload",
    "delete_dataset",
    "delete_model",
    "member_remove",
    "team_leave",
}
UNANSWERED = "You sent this already, and it has not finished. Wait a moment, then reload this page."

log = logging.getLogger(__name__)


class RepeatMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        sending = _identify(request)
        response = self.send_once(request, sending) if sending else self.get_response(request)
        if response.status_code == HTTPStatus.NOT_FOUND and (page := _used_up_page(request)):
            address = receipts.onward_from(page)
            return HttpResponseRedirect(address) if address else response
        return response

    def send_once(self, request: HttpRequest, sending: tickets.Sending) -> HttpResponse:
        try:
            earlier = receipts.claim(sending.fingerprint)
        except receipts.Unanswered:
            if sending.is_public:
                return self.get_response(request)  # A visitor's message is better had twice than lost.
            return errors.problem(request, HTTPStatus.CONFLICT, "Still working", UNANSWERED)
        except (DatabaseError, InterfaceError) as outage:
            # The view has its own answer to an outage, and need not wait for the database a second time.
            with connection.execute_wrapper(_Writes(failure=outage)):
                return self.get_response(request)
        if earlier is None:
            return self.send_first(request, sending)
        reply = Reply.from_json(earlier)
        if sending.is_public:
            return reply.without_cookies()
        if reply.belongs_to(request):
            return reply.with_cookies(request)
        return self.get_response(request)

    def send_first(self, request: HttpRequest, sending: tickets.Sending) -> HttpResponse:
        writes = _Writes()
        with connection.execute_wrapper(writes):
            response = self.get_response(request)
        try:
            if writes.happened and response.status_code < HTTPStatus.BAD_REQUEST and not response.streaming:
                _remember(request, response, sending)
            else:
                receipts.release(sending.fingerprint)
        except (DatabaseError, InterfaceError) as error:
            log.error("A form was answered, but its receipt could not be stored: %s", type(error).__name__)
        return response


class _Writes:
    """Notes whether a view writes to the database or, given a failure, raises that in place of writing."""

    def __init__(self, failure: Exception | None = None) -> None:
        self.failure = failure
        self.happened = False

    def __call__(self, execute: Callable, sql: str, *arguments: Any) -> Any:
        statement = sql.lstrip().upper()
        is_write = statement.startswith(("INSERT", "UPDATE", "DELETE"))
        if self.failure and (is_write or statement.startswith("BEGIN")):
            raise self.failure
        self.happened = self.happened or is_write
        return execute(sql, *arguments)


def _identify(request: HttpRequest) -> tickets.Sending | None:
    if request.method != "POST" or request.path.startswith("/api/"):
        return None
    try:
        route = resolve(request.path_info)
    except Resolver404:
        return None
    if getattr(route.func, "csrf_exempt", False):
        return tickets.read_public(request)
    sending = tickets.read(request)
    return None if route.view_name in NO_RECEIPT else sending


def _remember(request: HttpRequest, response: HttpResponse, sending: tickets.Sending) -> None:
    page = _used_up_page(request)
    if page and "Location" in response:
        receipts.note_onward(sending.fingerprint, page=page, address=response["Location"])
    receipts.answer(sending.fingerprint, Reply.record(request, response).to_json(), life=sending.life)


def _used_up_page(request: HttpRequest) -> str | None:
    """Name the page and who is at it, if it is one that its own form removes."""
    route = request.resolver_match
    if route is None or route.view_name not in USED_UP or not request.user.is_authenticated:
        return None
    return f"{request.user.pk} {request.path}"
