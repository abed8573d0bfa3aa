"""Getting along with proxies and monitors as they are usually set up."""

from urllib.parse import quote

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

# nginx allows 4 KB for all of an answer's headers.
LONGEST_ADDRESS_HEADER = 2_000
HISTORY_HEADERS = ("HX-Push-Url", "HX-Replace-Url")


class ProxyMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        """A monitor may know the site by any name, and its answer uses none."""
        if request.path == "/healthz":
            request.META["HTTP_HOST"] = "localhost"

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Move a long address for the browser's history to the end of the body, where site.js finds it."""
        for header in HISTORY_HEADERS:
            address = response.get(header, "")
            if len(address) > LONGEST_ADDRESS_HEADER:
                response[header] = address.partition("?")[0]
                response.write(f"<!--address {quote(address, safe='/?=&%+')} -->")
                response["Content-Length"] = len(response.content)
        return response
