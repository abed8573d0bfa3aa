"""Reading one folder of an IMAP account. It is opened read-only: no mail is marked, moved or deleted."""

import imaplib
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from imap_tools.utils import encode_folder

from classifier.services import outbound

# Of a larger mail only the beginning is fetched, which is where its text is.
MOST_BYTES = 30 * 1024 * 1024
LONGEST_LINE = 1_000_000


@dataclass(frozen=True)
class Account:
    host: str
    port: int
    username: str
    password: str = field(repr=False)
    folder: str


@dataclass(frozen=True)
class Entry:
    """A mail in the folder's listing."""

    uid: int
    arrived: datetime


class Folder:
    """An open folder. `size` counts its mails."""

    def __init__(self, client: imaplib.IMAP4, name: str) -> None:
        self.client = client
        status, sizes = client.select(encode_folder(name).decode(), readonly=True)
        if status != "OK":
            raise outbound.Unreachable(
                f"The account has no folder “{name}”, or may not read it.", field="folder"
            )
        self.size = _number(sizes)
        self.uid_validity = _number(client.response("UIDVALIDITY")[1])

    def newest_uid(self) -> int:
        """Give the UID of the last mail, or 0 if there is none."""
        return max((entry.uid for entry in self._list("*")), default=0)

    def entries_after(self, uid: int) -> list[Entry]:
        """List the mails with a higher UID, in order."""
        # A range that ends in * always holds the last mail, even if that is below its start.
        entries = [entry for entry in self._list(f"{uid + 1}:*") if entry.uid > uid]
        return sorted(entries, key=lambda entry: entry.uid)

    def fetch(self, uid: int) -> bytes | None:
        """Fetch a whole mail, or give None if it has been removed since it was listed."""
        parts = self._ask(str(uid), f"(BODY.PEEK[]<0.{MOST_BYTES}>)")
        bodies = [part[1] for part in parts if isinstance(part, tuple)]
        if bodies:
            return bodies[0]
        return b"" if self._list(str(uid)) else None

    def _list(self, uids: str) -> list[Entry]:
        if not self.size:
            return []
        entries = []
        for line in self._ask(uids, "(UID INTERNALDATE)"):
            # The server may put in lines of its own, about flags that someone else has changed.
            if (
                isinstance(line, bytes)
                and b"INTERNALDATE" in line
                and (uid := re.search(rb"UID (\d+)", line))
            ):
                entries.append(Entry(int(uid[1]), _arrival(line)))
        return entries

    def _ask(self, uids: str, items: str) -> list[Any]:
        status, parts = self.client.uid("FETCH", uids, items)
        if status != "OK":
            raise outbound.Unreachable("The mail server would not hand over a mail.")
        return parts


class _Client(imaplib.IMAP4):
    """Speaks over a connection that is already open, and so already checked."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        super().__init__()

    def open(self, host: str = "", port: int = 0, timeout: float | None = None) -> None:
        self.sock = self.connection
        self.reader = self.connection.makefile("rb")

    def read(self, size: int) -> bytes:
        if size > MOST_BYTES:
            raise self.abort("more than was asked for")
        return self.reader.read(size)

    def readline(self) -> bytes:
        line = self.reader.readline(LONGEST_LINE + 1)
        if len(line) > LONGEST_LINE:
            raise self.error(f"got more than {LONGEST_LINE} bytes")
        return line

    def shutdown(self) -> None:
        self.reader.close()
        self.connection.close()


@contextmanager
def open_folder(account: Account, *, seconds: float) -> Iterator[Folder]:
    """Sign in and open the folder, for at most so many seconds. Any failure is an `outbound.Unreachable`."""
    with outbound.connect(account.host, account.port, tls=True, seconds=seconds) as connection:
        try:
            client = _Client(connection)
            try:
                _sign_in(client, account)
                yield Folder(client, account.folder)
            finally:
                with suppress(imaplib.IMAP4.error, OSError):
                    client.logout()
        except imaplib.IMAP4.error:
            raise outbound.Unreachable(
                f"{account.host} closed the connection, or did not answer in IMAP."
            ) from None


def _sign_in(client: imaplib.IMAP4, account: Account) -> None:
    try:
        if "AUTH=PLAIN" in client.capabilities:  # which, unlike LOGIN, takes any letters
            client.authenticate("PLAIN", lambda _: f"\0{account.username}\0{account.password}".encode())
        else:
            client.login(_quoted(account.username), account.password)
    except imaplib.IMAP4.abort:
        raise
    except (imaplib.IMAP4.error, UnicodeEncodeError):
        raise outbound.Unreachable(
            f"{account.host} refused the username or the password.", field="password"
        ) from None


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _number(answers: list[Any]) -> int:
    try:
        return int(answers[-1])
    except (TypeError, ValueError):
        raise imaplib.IMAP4.error("a number was expected") from None


def _arrival(line: bytes) -> datetime:
    """Read when the server received a mail. One whose date makes no sense counts as new."""
    with suppress(ValueError, OverflowError, KeyError):
        if local := imaplib.Internaldate2tuple(line):
            return datetime.fromtimestamp(time.mktime(local), UTC)
    return datetime.now(UTC)
