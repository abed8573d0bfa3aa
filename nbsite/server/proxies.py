"""Who is asking, and by which scheme, when a proxy stands in front."""

import ipaddress
from dataclasses import dataclass
from typing import Any

ANY_ADDRESS = "*"
UNUSED_HEADERS = ("HTTP_FORWARDED", "HTTP_X_FORWARDED_HOST", "HTTP_X_FORWARDED_PORT", "HTTP_X_FORWARDED_BY")


@dataclass(frozen=True)
class Proxy:
    """`address` is the one whose headers are believed, and `count` how many proxies add to them.

    A request counts as using `scheme` unless that proxy says otherwise. A proxy that says nothing therefore
    cannot cause an endless redirect to https.
    """

    address: str = ""
    count: int = 1
    scheme: str = "http"

    def apply(self, environ: dict[str, Any]) -> None:
        """Set a request's address and scheme, and remove the headers that spoke of them."""
        hops = _items(environ.pop("HTTP_X_FORWARDED_FOR", ""))
        schemes = _items(environ.pop("HTTP_X_FORWARDED_PROTO", "").lower())
        for name in UNUSED_HEADERS:
            environ.pop(name, None)
        environ["wsgi.url_scheme"] = self.scheme
        if self.address not in (ANY_ADDRESS, environ["REMOTE_ADDR"]):
            return
        if hops:
            # Anything further left was written by the visitor, who may lie.
            visitor = hops[-self.count :][0]
            environ["REMOTE_ADDR"] = plain_address(visitor) or environ["REMOTE_ADDR"]
        if schemes and schemes[0] in ("http", "https"):
            environ["wsgi.url_scheme"] = schemes[0]


def plain_address(text: str) -> str | None:
    """Give an IP address without its port, brackets or IPv6 wrapping, or None if the text is not one."""
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def _items(header: str) -> list[str]:
    return [item for part in header.split(",") if (item := part.strip(' "'))]
