"""Telling a repeat from a new request. Each form is drawn with a random ticket in a hidden field.

A repeat has the same ticket, address and contents. Changing anything in the form makes a new request.
"""

import hashlib
import json
import secrets
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

FIELD = "_once"
# A form pasted into another site has this one ticket for all its visitors.
SHARED = "shared"
LIFE = timedelta(days=1)
SHARED_LIFE = timedelta(minutes=10)
FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")


@dataclass(frozen=True)
class Sending:
    fingerprint: str
    life: timedelta
    is_public: bool


def new() -> str:
    """Make the ticket for one drawing of one form."""
    return secrets.token_urlsafe(16)


def read(request: HttpRequest) -> Sending | None:
    """Identify a post from one of the site's own pages. A program's post, with no ticket, gives None."""
    if settings.CSRF_COOKIE_NAME not in request.COOKIES:
        return None  # It will be refused, so its body is not worth parsing.
    ticket = _take_ticket(request)
    if not ticket:
        return None
    return Sending(_fingerprint(request, [ticket]), LIFE, is_public=False)


def read_public(request: HttpRequest) -> Sending | None:
    """Identify a post to a public form. Without a ticket of its own, a visitor is known by their browser."""
    length = request.headers.get("Content-Length", "")
    if not length.isdecimal() or int(length) > settings.MAX_SUBMISSION_BYTES:
        return None
    body = request.body  # Read first, so that the view can still have it.
    request.encoding = "utf-8"  # The view refuses any other, and shows the text back.
    ticket = _take_ticket(request)
    if ticket and ticket != SHARED:
        return Sending(_fingerprint(request, [ticket]), LIFE, is_public=True)
    browser = request.headers.get("User-Agent", "")
    is_from_a_page = "Origin" in request.headers and browser.startswith("Mozilla/")
    if not ticket and not is_from_a_page:
        return None
    marks = [request.META["REMOTE_ADDR"], browser]
    if request.content_type not in FORM_TYPES:
        marks.append(body.hex())
    return Sending(_fingerprint(request, marks), SHARED_LIFE, is_public=True)


def _take_ticket(request: HttpRequest) -> str:
    """Remove the ticket from the posted fields, so that no view takes it for one of its own."""
    ticket = request.POST.get(FIELD, "")
    if FIELD in request.POST:
        fields = request.POST.copy()
        del fields[FIELD]
        request.POST = fields  # type: ignore[assignment]
    return ticket


def _fingerprint(request: HttpRequest, marks: list[str]) -> str:
    fields = [(name, values) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"]
    files = [(name, file.name, _contents(file)) for name, files in request.FILES.lists() for file in files]
    sent = [marks, request.get_full_path(), "HX-Request" in request.headers, fields, files]
    return hashlib.sha256(json.dumps(sent).encode()).hexdigest()


def _contents(file: UploadedFile) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()
