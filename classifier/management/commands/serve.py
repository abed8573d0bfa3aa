import errno
import logging
import signal
import socket
import threading
from argparse import ArgumentParser
from typing import Any

import waitress
from django.conf import settings
from django.urls import reverse

from classifier.errors import Refusal
from classifier.management.base import PlainCommand
from classifier.management.workers import Workers
from classifier.services.background import broker
from classifier.services.operations import installation, sweep

log = logging.getLogger(__name__)


class Command(PlainCommand):
    help = "Run the site and a worker until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
        parser.add_argument("--workers", type=int, default=1, help="0 if they run elsewhere")
        parser.add_argument("--threads", type=int, default=8, help="requests answered at once")
        parser.add_argument("--no-sweep", action="store_true", help="if `sweep` runs elsewhere")

    def handle(self, *args: Any, host: str, port: int, workers: int, threads: int, **options: Any) -> None:
        from nbsite.wsgi import application

        listener = listen(host, port)
        installation.migrate()
        broker.prepare()
        warn_of_settings()
        server = waitress.create_server(
            application,
            sockets=[listener],
            threads=max(threads, 1),
            ident="ClearBayes",
            max_request_body_size=settings.MAX_FILE_BYTES + settings.MEGABYTE,
            **proxy_options(),
        )
        for stopping in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stopping, signal.default_int_handler)
        with Workers(workers, quick=min(workers, 1)):
            if not options["no_sweep"]:
                sweep.start(threading.Event())
            self.announce(host, listener.getsockname()[1])
            server.run()
        self.stdout.write("Stopped.")

    def announce(self, host: str, port: int) -> None:
        host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(host)
        address = settings.PUBLIC_URL or f"http://{host}:{port}"
        self.stdout.write(f"ClearBayes is running at {address}/")
        self.stdout.write(f"Data folder: {settings.DATA_DIR}")
        if key := installation.setup_key():
            link = address + reverse("setup", args=[key])
            self.stdout.write(f"Create the first administrator (this link works once): {link}")
        self.stdout.write("Press Ctrl-C to stop.")
        self.stdout.flush()


def proxy_options() -> dict[str, Any]:
    """A request counts as using the public address's scheme unless the trusted proxy says otherwise.

    A proxy that says nothing therefore cannot cause an endless redirect to https.
    """
    options: dict[str, Any] = {"url_scheme": "https" if settings.HTTPS else "http"}
    if settings.TRUSTED_PROXY:
        options.update(
            trusted_proxy=settings.TRUSTED_PROXY,
            trusted_proxy_count=settings.PROXY_COUNT,
            trusted_proxy_headers="x-forwarded-for x-forwarded-proto",
        )
    return options


def warn_of_settings() -> None:
    if settings.HTTPS and not settings.TRUSTED_PROXY:
        log.warning(
            "Set CLEARBAYES_TRUSTED_PROXY to your proxy's address. "
            "Without it, all visitors share that one address in the limits on sign-ins and forms."
        )
    if not installation.shares_secret_key():
        log.warning(
            "The latest sign-in was signed with another secret key. "
            "Set CLEARBAYES_SECRET_KEY to the same value for every web process, or people will be signed out."
        )


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise Refusal("--port must be between 0 and 65535.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refusal(f"Port {port} is already in use. Choose another with --port.") from None
        raise Refusal(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
