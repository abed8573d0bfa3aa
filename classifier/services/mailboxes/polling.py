"""Taking new mail into the inbox, on the quick queue.

A mail is stored before the mailbox's place moves past it, so none is lost. It is known by its contents as
well as by its UID, so none arrives twice when a worker dies in between or the server numbers them afresh.
"""

import logging
import time
from contextlib import suppress
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from classifier import mail
from classifier.errors import Refusal
from classifier.models import Lane, Mailbox, Stage, Submission, Worker
from classifier.services import failures, outbound
from classifier.services.background import kinds, leases
from classifier.services.delivery import by_mail
from classifier.services.inbox import erased_messages, receiving
from classifier.services.mailboxes import accounts, imap

BETWEEN_CHECKS = timedelta(minutes=1)
# Long enough that a wrong password does not get the account locked.
AFTER_A_FAILURE = timedelta(minutes=5)
TURN_SECONDS = 20
CONNECTION_SECONDS = 300
MOST_TRIES = 3
KEEPS_FAILING = f"Fetching it failed {MOST_TRIES} times."

log = logging.getLogger(__name__)


class _Changed(Exception):
    """Someone changed, paused or removed the mailbox while it was being read."""


def check(mailbox_id: int) -> None:
    """Read a mailbox's new mail for one turn, if it is due, and note how that went."""
    row = _due().filter(pk=mailbox_id)
    with leases.held(row) as is_ours:
        mailbox = row.select_related("classifier").first() if is_ours else None
        if mailbox is None:
            return
        try:
            has_more = _take_turn(mailbox)
        except _Changed:
            return
    if has_more:
        CHECK.send(mailbox_id)


CHECK = kinds.QuickTask("check_mailbox", check)


def check_due() -> None:
    """Queue a check of each mailbox whose time has come."""
    if Worker.objects.alive(Lane.QUICK).exists():
        for pk in _due().filter(leases.is_free()).values_list("pk", flat=True):
            CHECK.send(pk)


def _due() -> QuerySet[Mailbox]:
    return Mailbox.objects.filter(
        is_paused=False, classifier__stage=Stage.READY, next_check__lte=timezone.now()
    )


def _take_turn(mailbox: Mailbox) -> bool:
    """Give whether mail is left for another turn."""
    try:
        with imap.open_folder(accounts.account_of(mailbox), seconds=CONNECTION_SECONDS) as folder:
            has_more = _read_new_mail(mailbox, folder)
    except outbound.Unreachable as failure:
        now = timezone.now()
        wait = BETWEEN_CHECKS if mailbox.tries else AFTER_A_FAILURE
        _save(mailbox, checked=now, problem=str(failure), next_check=now + wait)
        return False
    now = timezone.now()
    _save(mailbox, checked=now, problem="", next_check=now if has_more else now + BETWEEN_CHECKS)
    return has_more


def _read_new_mail(mailbox: Mailbox, folder: imap.Folder) -> bool:
    if folder.uid_validity != mailbox.uid_validity:
        newest = folder.newest_uid()
        accounts.left_out(mailbox).delete()
        _save(mailbox, uid_validity=folder.uid_validity, last_uid=0, tries=0, recheck_through=newest)
    entries = [entry for entry in folder.entries_after(mailbox.last_uid) if _is_wanted(mailbox, entry)]
    deadline = time.monotonic() + TURN_SECONDS
    for entry in entries:
        # Counted beforehand, so that even a mail that kills the worker is passed over in the end.
        _save(mailbox, tries=mailbox.tries + 1)
        if mailbox.tries > MOST_TRIES:
            _leave_out(mailbox, entry, KEEPS_FAILING)
        elif (raw := folder.fetch(entry.uid)) is not None:
            _take_or_leave_out(mailbox, entry, raw)
        _save(mailbox, last_uid=entry.uid, tries=0)
        if time.monotonic() > deadline:
            return True
    if mailbox.last_uid < mailbox.recheck_through:
        _save(mailbox, last_uid=mailbox.recheck_through)
    return False


def _is_wanted(mailbox: Mailbox, entry: imap.Entry) -> bool:
    if entry.uid > mailbox.recheck_through or mailbox.wanted_since is None:
        return True
    return entry.arrived >= mailbox.wanted_since


def _take_or_leave_out(mailbox: Mailbox, entry: imap.Entry, raw: bytes) -> None:
    try:
        _take(mailbox, entry, raw)
    except Refusal as refusal:
        _leave_out(mailbox, entry, str(refusal))
    except Exception as error:
        if failures.is_outage(error) or failures.is_lack_of_space(error):
            raise
        log.exception("Mail %s of mailbox %s met an error", entry.uid, mailbox.pk)
        _leave_out(mailbox, entry, failures.explain(error))


def _take(mailbox: Mailbox, entry: imap.Entry, raw: bytes) -> None:
    read = mail.read(raw)
    digest = read.digest
    if by_mail.OWN_HEADER.lower() in read.headers or _was_read(mailbox, [digest, *mail.old_digests(raw)]):
        return
    if not erased_messages.is_from_before_an_erasure(mailbox.classifier, read, entry.arrived):
        with suppress(erased_messages.Erased):
            receiving.receive_mail(
                mailbox.classifier, raw, source=Submission.Source.MAILBOX, external_id=f"mail-{digest}"
            )
    mailbox.seen.create(digest=digest, uid=entry.uid, arrived=entry.arrived)


def _was_read(mailbox: Mailbox, digests: list[str]) -> bool:
    return mailbox.seen.filter(digest__in=digests).exists() or any(
        receiving.find(mailbox.classifier, f"mail-{digest}") for digest in digests[1:]
    )


def _leave_out(mailbox: Mailbox, entry: imap.Entry, problem: str) -> None:
    mailbox.seen.get_or_create(
        digest="", uid=entry.uid, defaults={"arrived": entry.arrived, "problem": problem}
    )


def _save(mailbox: Mailbox, **changes: object) -> None:
    """Store the changes, provided that the mailbox is still as this turn knows it."""
    known = ("host", "port", "username", "password", "folder", "is_paused", "uid_validity", "last_uid")
    as_known = Mailbox.objects.filter(pk=mailbox.pk, **{name: getattr(mailbox, name) for name in known})
    if not as_known.update(**changes):
        raise _Changed
    for name, value in changes.items():
        setattr(mailbox, name, value)
