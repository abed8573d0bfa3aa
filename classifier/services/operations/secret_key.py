"""The site's secret key, without which a backup's secrets and its hashes of erased mail are of no use.

Nobody knows of a key that the site made itself, so a copy goes beside each backup, and `restore` takes it up.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Destination, Mailbox, Stage
from classifier.services.delivery import destinations
from classifier.services.mailboxes import accounts


def generated_file() -> Path | None:
    """Give the file that holds the key, if the site made the key itself."""
    path = settings.DATA_DIR / "secret_key"
    return path if path.is_file() and path.read_text().strip() == settings.SECRET_KEY else None


def file_beside(backup: Path) -> Path:
    """Give the place of a backup's copy of the key."""
    return Path(f"{backup}.secret_key")


def copy_beside(backup: Path) -> Path | None:
    """Write the key beside a backup, if the site made it, and give that file."""
    if generated_file() is None:
        return None
    _write(file_beside(backup), settings.SECRET_KEY)
    return file_beside(backup)


@contextmanager
def taken_from_beside(backup: Path) -> Iterator[bool]:
    """Restore under the backup's key, and keep it if that succeeds. Yields whether the key changes.

    A key that the operator has set is never replaced. A generated one is kept under a dated name.
    """
    own_file = generated_file()
    own_key = settings.SECRET_KEY
    key = _read(file_beside(backup))
    if own_file is None or key in (None, own_key):
        yield False
        return
    settings.SECRET_KEY = key  # The migrations that follow a restore make hashes with it.
    try:
        yield True
    except BaseException:
        settings.SECRET_KEY = own_key
        raise
    _write(own_file.with_name(f"secret_key.until-{timezone.now():%Y%m%d-%H%M%S}"), own_key)
    _write(own_file, settings.SECRET_KEY)


def _read(path: Path) -> str | None:
    if not path.exists():
        return None
    words = path.read_text(errors="replace").split()
    if len(words) != 1:
        raise Refusal(f"{path} does not hold a secret key. Mend it or move it away. Nothing was changed.")
    return words[0]


def _write(path: Path, key: str) -> None:
    """The file appears only when whole, and only its owner can read it."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".key-", delete=False) as draft:
        print(key, file=draft, flush=True)
        os.fsync(draft)
    Path(draft.name).replace(path)


def unreadable_secrets() -> list[str]:
    """Name each mailbox and destination whose secret was stored under another key."""
    in_use = {"classifier__stage": Stage.READY}
    unreadable = []
    for mailbox in Mailbox.objects.filter(**in_use).select_related("classifier__team"):
        try:
            accounts.account_of(mailbox)
        except Refusal:
            unreadable.append(f"{_place(mailbox)}: the password of {mailbox}")
    for destination in Destination.objects.filter(**in_use).select_related("classifier__team"):
        try:
            destinations.secret_of(destination)
        except Refusal:
            unreadable.append(f"{_place(destination)}: the secret of {destination}")
    return unreadable


def _place(connection: Mailbox | Destination) -> str:
    return f"{connection.classifier.team.full_name}, {connection.classifier}"
