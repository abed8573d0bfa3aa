"""Whose count a wrong password goes on. django-axes keeps one for each username and address.

Many people may share an address, above all behind a proxy that the site was not told to trust. One of them
must not be able to pause the others.
"""

import ipaddress
import secrets
from datetime import timedelta

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.forms import UsernameField
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from classifier.web import proxying

COOKIE = "known_browser"
COOKIE_AGE = timedelta(days=365)
# A known browser is counted under an address of this block, which is reserved and reaches no host.
BROWSER_ADDRESSES = ipaddress.ip_network("100::/64")
# An untrusted proxy's word may be forged, so it buys only this many counts for one username.
MOST_CLAIMED_ADDRESSES = 20


def counted_address(request: HttpRequest) -> str | None:
    """Give the address under which django-axes counts this request."""
    username = UsernameField().to_python(request.POST.get("username", "").replace("\0", "")) or ""
    if browser := _known_browser(request, username):
        return browser
    claimed = proxying.claimed_address(request)
    if claimed and _addresses_that_failed(username) < MOST_CLAIMED_ADDRESSES:
        return claimed
    return request.META.get("REMOTE_ADDR")


class KnownBrowserMiddleware(MiddlewareMixin):
    """Marks a browser in which someone has signed in. It must come before the middleware for sessions."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        session = response.cookies.get(settings.SESSION_COOKIE_NAME)
        if not session or not session.value or not request.user.is_authenticated:
            return response
        username = request.user.get_username()
        address = _known_browser(request, username) or str(BROWSER_ADDRESSES[secrets.randbits(64)])
        response.set_signed_cookie(
            COOKIE,
            address,
            salt=username,
            max_age=COOKIE_AGE,
            secure=settings.HTTPS,
            httponly=True,
            samesite="Lax",
        )
        return response


def _known_browser(request: HttpRequest, username: str) -> str | None:
    return request.get_signed_cookie(COOKIE, default=None, salt=username, max_age=COOKIE_AGE)


def _addresses_that_failed(username: str) -> int:
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    attempts = AccessAttempt.objects.filter(username=username, attempt_time__gte=since)
    return attempts.values("ip_address").distinct().count()
