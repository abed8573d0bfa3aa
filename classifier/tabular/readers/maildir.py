"""The paths of Maildir folders, in which a mail is a file with no ending inside `cur` or `new`."""

import re
from collections.abc import Sequence

_MAIL = re.compile(r"(?P<folder>(.*/)?)(cur|new)/(?P<name>\d{9,}[._][^/]*\.[^/]+)(?<!\.txt)")
_SERVERS_OWN = re.compile(
    r"(^|/)(tmp/[^/]+|(dovecot|courier)[^/]*(/.*)?|maildirfolder|maildirsize|subscriptions)$"
)
_SUBFOLDER = re.compile(r"(?<![^/])\.(?:INBOX\.)?([^/]+)/$")  # as Maildir++ writes them: `.Billing.Refunds`
_ENCODED = re.compile(r"&([A-Za-z0-9+,]*)-")  # IMAP's spelling of letters beyond ASCII


def as_plain_folders(paths: Sequence[str]) -> list[str]:
    """The paths with each mail directly in its folder, and a blank for each of the mail server's files."""
    mails = [_MAIL.fullmatch(path) if not path.startswith("__MACOSX/") else None for path in paths]
    if not any(mails):
        return list(paths)
    return [_plain_path(path, mail) for path, mail in zip(paths, mails, strict=True)]


def _plain_path(path: str, mail: re.Match[str] | None) -> str:
    if mail is None:
        return "" if _SERVERS_OWN.search(path) else path
    folder = _SUBFOLDER.sub(lambda found: found[1].replace(".", "/") + "/", mail["folder"])
    return f"{_ENCODED.sub(_decoded, folder)}{mail['name']}.eml"


def _decoded(found: re.Match[str]) -> str:
    try:
        return f"+{found[1].replace(',', '/')}-".encode().decode("utf-7") if found[1] else "&"
    except UnicodeError:
        return found[0]  # a plain name, such as R&D-team
