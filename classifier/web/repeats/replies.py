"""A reply as it is kept for a repeat, and who may have it again."""

import json
import time
from dataclasses import asdict, dataclass
from typing import Any, Self

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.messages.storage.cookie import CookieStorage
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse

# A repeat within this time is a double click, whose sender has not seen the first reply.
DOUBLE_CLICK_SECONDS = 10
SENT_BEFORE = "You had sent that already, so it was not done a second time."
# Any bytes survive a trip through this encoding.
BYTES_AS_TEXT = "latin-1"


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    content: str
    cookies: list[str]
    sent_at: float
    # Signing in or out replaces a browser's cookies, and a repeat may come with either set.
    browser_before: dict[str, str]
    browser_after: dict[str, str]
    user_id: int | None

    @classmethod
    def record(cls, request: HttpRequest, response: HttpResponse) -> Self:
        before = _browser(request.COOKIES)
        after = _browser(request.COOKIES | {name: each.value for name, each in response.cookies.items()})
        return cls(
            status=response.status_code,
            headers=dict(response.headers),
            content=response.content.decode(BYTES_AS_TEXT),
            cookies=[cookie.OutputString() for cookie in response.cookies.values()],
            sent_at=time.time(),
            browser_before=before,
            browser_after=after,
            user_id=_signed_in_user(after),
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def belongs_to(self, request: HttpRequest) -> bool:
        """Whether this is the browser that sent the first, and its sign-in has not ended since."""
        is_same_browser = _browser(request.COOKIES) in (self.browser_before, self.browser_after)
        return is_same_browser and _signed_in_user(self.browser_after) == self.user_id

    def without_cookies(self) -> HttpResponse:
        return HttpResponse(self.content.encode(BYTES_AS_TEXT), status=self.status, headers=self.headers)

    def with_cookies(self, request: HttpRequest) -> HttpResponse:
        """The reply again. A browser drops the first reply of a double click, cookies and all."""
        response = self.without_cookies()
        for cookie in self.cookies:
            response.cookies.load(cookie)
        if "Location" in self.headers and time.time() - self.sent_at > DOUBLE_CLICK_SECONDS:
            notices = CookieStorage(request)
            notices.add(messages.INFO, SENT_BEFORE)
            notices.update(response)
        return response


def _browser(cookies: dict[str, str]) -> dict[str, str]:
    return {name: cookies.get(name, "") for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)}


def _signed_in_user(browser: dict[str, str]) -> int | None:
    request: Any = HttpRequest()
    request.session = SessionStore(browser[settings.SESSION_COOKIE_NAME])
    return auth.get_user(request).pk
