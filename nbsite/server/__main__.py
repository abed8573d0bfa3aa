"""What `serve` runs as each web process: python -m nbsite.server LISTENER THREADS HOST"""

import sys

from django.conf import settings
from django.db import connection

from nbsite import children
from nbsite.server import process
from nbsite.server.gateway import Gateway
from nbsite.server.proxies import Proxy

# Well within a proxy's patience, so that the visitor gets our page, with their text, and not the proxy's.
SQLITE_WAIT_SECONDS = 30


def main(listener: str, threads: str, host: str) -> None:
    children.exit_with_parent()
    from nbsite.wsgi import application  # isort: skip  (it sets Django up)
    from classifier.web import body_limits

    settings.ALLOWED_HOSTS.append(host)
    if connection.vendor == "sqlite":
        connection.settings_dict["OPTIONS"]["timeout"] = SQLITE_WAIT_SECONDS
    proxy = Proxy(settings.TRUSTED_PROXY, settings.PROXY_COUNT, "https" if settings.HTTPS else "http")
    gateway = Gateway(application, threads=int(threads), proxy=proxy, body_limit=body_limits.bytes_allowed)
    children.show_life()
    process.run(gateway, int(listener))


if __name__ == "__main__":
    main(*sys.argv[1:])
