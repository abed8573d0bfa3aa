import errno
import functools
import logging
import signal
import socket
import threading
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.urls import reverse

from classifier.errors import Refusal
from classifier.management.base import PlainCommand
from classifier.management.workers import Workers
from classifier.services.background import broker
from classifier.services.operations import installation, sweep
from nbsite.children import Child, Supervisor
from nbsite.server.process import FINISHING_SECONDS

BACKLOG = 2_048
HIGHEST_PORT = 65_535

log = logging.getLogger(__name__)


class Command(PlainCommand):
    help = "Run the site and its workers until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1")
        add("--port", type=int, default=8000, help="0 picks a free one")
        add("--workers", type=int, default=1, help="0 if they run elsewhere")
        add("--processes", type=int, help="web processes; default: one for each core, up to 4")
        add("--threads", type=int, default=8, help="requests that each web process answers at once")
        add("--no-sweep", action="store_true", help="if `sweep` runs elsewhere")

    def handle(self, *args: Any, host: str, port: int, workers: int, threads: int, **options: Any) -> None:
        listener = listen(host, port)
        installation.migrate()
        broker.prepare()
        warn_of_settings()
        start = functools.partial(_start_web_process, listener, max(threads, 1), _name_in_addresses(host))
        count = max(options.get("processes") or settings.WEB_PROCESSES, 1)
        for stopping in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stopping, signal.default_int_handler)
        with (
            Workers(workers, quick=min(workers, 1)),
            Supervisor([start] * count, patience=settings.JOB_TIMEOUT) as web,
        ):
            with suppress(KeyboardInterrupt):
                if not all(child.wait_until_started() for child in web.children):
                    raise Refusal("A web process could not start. The lines above say why.")
                if not options["no_sweep"]:
                    sweep.start(threading.Event())
                self.announce(host, listener.getsockname()[1])
                threading.Event().wait()
            listener.close()
        self.stdout.write("Stopped.")

    def announce(self, host: str, port: int) -> None:
        address = settings.PUBLIC_URL or f"http://{_name_in_addresses(host)}:{port}"
        self.stdout.write(f"ClearBayes is running at {address}/")
        self.stdout.write(f"Data folder: {settings.DATA_DIR}")
        if key := installation.setup_key():
            link = address + reverse("setup", args=[key])
            self.stdout.write(f"Create the first administrator (this link works once): {link}")
        self.stdout.write("Press Ctrl-C to stop.")
        self.stdout.flush()


def _start_web_process(listener: socket.socket, threads: int, host: str) -> Child:
    arguments = ["nbsite.server", str(listener.fileno()), str(threads), host]
    return Child("Web process", arguments, grace=FINISHING_SECONDS, shared=[listener.fileno()])


def _name_in_addresses(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return "127.0.0.1"
    return f"[{host}]" if ":" in host else host


def warn_of_settings() -> None:
    """Log each setting that works, but probably not as the operator meant."""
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
    """Open the socket that the web processes share."""
    if not 0 <= port <= HIGHEST_PORT:
        raise Refusal(f"--port must be between 0 and {HIGHEST_PORT}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refusal(f"Port {port} is already in use. Choose another with --port.") from None
        raise Refusal(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
