"""One web process, which answers on a socket that its parent opened."""

import asyncio
import os
import resource
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

from granian.constants import HTTPModes, Interfaces
from granian.net import SocketHolder
from granian.server.embed import Server

from nbsite.server.gateway import Gateway

MOST_CONNECTIONS = 4_096
# A connection may have a temporary file too.
OPEN_FILES = 3 * MOST_CONNECTIONS
# Time for a client that has just connected to send its request, as a connection with none is closed.
NOTICE_SECONDS = 0.5
FINISHING_SECONDS = 20
# A thread waits this long for the interpreter after each call to the database. At Python's usual 5 ms, one
# that holds SQLite's write lock beside a few busy ones keeps every other writer waiting.
THREAD_TURN_SECONDS = 0.0005


class _InheritingServer(Server):
    """Granian has no option for a socket that is already open."""

    listener: int
    _sfd: Any
    _shd: Any

    def _init_shared_socket(self) -> None:
        self._ssp = None
        self._sfd = self.listener
        self._shd = SocketHolder(self.listener, False, self.backlog)  # type: ignore[call-arg]


def run(gateway: Gateway, listener: int) -> NoReturn:
    """Answer on this file descriptor until SIGTERM, then finish the requests in hand and exit."""
    _allow_many_connections()
    sys.setswitchinterval(THREAD_TURN_SECONDS)
    asyncio.run(_serve(gateway, listener))
    os._exit(0)  # Granian's threads would abort an orderly exit


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


async def _serve(gateway: Gateway, listener: int) -> None:
    server = _InheritingServer(
        gateway,
        interface=Interfaces.ASGINL,
        http=HTTPModes.http1,
        websockets=False,
        backpressure=MOST_CONNECTIONS,
        log_enabled=False,
    )
    server.listener = listener
    loop = asyncio.get_running_loop()

    def stop() -> None:
        gateway.is_stopping = True
        loop.call_later(NOTICE_SECONDS, server.stop)
        loop.call_later(FINISHING_SECONDS, os._exit, 0)

    for stopping in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(stopping, stop)
    await server.serve()
