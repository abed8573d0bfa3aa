"""Getting along with proxies and monitors as they are usually set up."""

import ipaddress
from urllib.parse import quote

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

# nginx allows 4 KB for all of an answer's headers.
LONGEST_ADDRESS_HEADER = 2_000
HISTORY_HEADERS = ("HX-Push-Url", "HX-Replace-Url")
IPV4_IN_IPV6 = "::ffff:"


class ProxyMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        """Take the visitor's address and scheme from the trusted proxy's headers."""
        meta = request.META
        # So a proxy that does not give the scheme cannot cause an endless redirect to https.
        if settings.HTTPS:
            meta["wsgi.url_scheme"] = "https"
        meta["PEER_ADDR"] = meta["REMOTE_ADDR"] = meta.get("REMOTE_ADDR", "").removeprefix(IPV4_IN_IPV6)
        if _is_from_trusted_proxy(request):
            meta["REMOTE_ADDR"] = _forwarded_address(request) or meta["PEER_ADDR"]
            scheme = meta.get("HTTP_X_FORWARDED_PROTO", "").partition(",")[0].strip(' "').lower()
            if scheme in ("http", "https"):
                meta["wsgi.url_scheme"] = scheme
        if request.path == "/healthz":  # a monitor may know the site by any name, and its answer uses none
            meta["HTTP_HOST"] = "localhost"

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Move a long address for the browser's history to the end of the body, where site.js finds it."""
        for header in HISTORY_HEADERS:
            address = response.get(header, "")
            if len(address) > LONGEST_ADDRESS_HEADER:
                response[header] = address.partition("?")[0]
                response.write(f"<!--address {quote(address, safe='/?=&%+')} -->")
                response["Content-Length"] = len(response.content)
        return response


def claimed_address(request: HttpRequest) -> str | None:
    """Give the visitor's address according to what may be our own proxy, if none has been named."""
    peer = request.META.get("PEER_ADDR")
    if settings.TRUSTED_PROXY or not peer or ipaddress.ip_address(peer).is_global:
        return None
    return _forwarded_address(request)


def warnings(request: HttpRequest) -> dict[str, object]:
    """For templates: what an administrator's own request shows to be wrong with the proxy's set-up."""
    if "PEER_ADDR" not in request.META:
        return {}
    if "HTTP_X_FORWARDED_FOR" not in request.META:
        return {"proxy_names_nobody": settings.HTTPS}
    return {} if _is_from_trusted_proxy(request) else {"untrusted_proxy": request.META["PEER_ADDR"]}


def _is_from_trusted_proxy(request: HttpRequest) -> bool:
    return settings.TRUSTED_PROXY in ("*", request.META["PEER_ADDR"])


def _forwarded_address(request: HttpRequest) -> str | None:
    """Give the address that the outermost of our proxies saw. Any before it is the visitor's own word."""
    hops = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    text = hops[-settings.PROXY_COUNT :][0].strip(' "')
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        return str(ipaddress.ip_address(text.removeprefix(IPV4_IN_IPV6)))
    except ValueError:
        return None
