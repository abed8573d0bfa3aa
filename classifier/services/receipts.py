"""Remembering which forms were sent and where each led, so that one sent twice is done once.

A receipt is found by a hash of all that was sent, and encrypted under it, so only a repeat can read it.
"""

import time
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import TypeAdapter

from classifier.models import Receipt
from classifier.services import encryption


@dataclass(frozen=True)
class Ticket:
    """One sending of a form. Its `fingerprint` stands for all that was sent, and is never stored."""

    fingerprint: str
    life: timedelta


@dataclass(frozen=True)
class Outcome:
    """Where a form led, with the notices for that page, and for whom."""

    address: str
    notices: list[tuple[int, str]] = field(default_factory=list)
    user_id: int | None = None
    # If the form began a session: its key, and the CSRF cookie of the browser that sent the form.
    session_key: str = ""
    browser: str = ""
    sent_at: float = field(default_factory=time.time)


_OUTCOME = TypeAdapter(Outcome)


def spend(ticket: Ticket) -> bool:
    """Use up a ticket, and say whether it was still good. Call it in the transaction that does the work.

    The database makes a repeat wait here until the first has committed, been rolled back or died.
    """
    _receipt_for(ticket).filter(expires__lte=timezone.now()).delete()
    digest = encryption.digest(ticket.fingerprint)
    return Receipt.objects.get_or_create(digest=digest, defaults={"expires": timezone.now() + ticket.life})[1]


def refund(ticket: Ticket) -> None:
    """Make a ticket good again, as its form was refused."""
    _receipt_for(ticket).delete()


def record(ticket: Ticket, outcome: Outcome, *, page: str | None = None) -> None:
    """Remember where a form led. `page` names the form's own page, if that is now gone."""
    stored = {
        "reply": encryption.encrypt(_OUTCOME.dump_json(outcome).decode(), purpose=ticket.fingerprint),
        "page": encryption.digest(page) if page else "",
        "onward": encryption.encrypt(outcome.address, purpose=page) if page else "",
        "expires": timezone.now() + ticket.life,
    }
    Receipt.objects.update_or_create(digest=encryption.digest(ticket.fingerprint), defaults=stored)


def outcome_of(ticket: Ticket) -> Outcome | None:
    """Give where this form led, if it has been sent before."""
    receipt = _receipt_for(ticket).filter(expires__gt=timezone.now()).first()
    stored = encryption.decrypt(receipt.reply, purpose=ticket.fingerprint) if receipt else None
    return _OUTCOME.validate_json(stored) if stored else None


def onward_from(page: str) -> str | None:
    """Give the address that this page's form last led to, if it is remembered."""
    recent = Receipt.objects.exclude(page="").filter(expires__gt=timezone.now())
    receipt = recent.filter(page=encryption.digest(page)).order_by("pk").last()
    return encryption.decrypt(receipt.onward, purpose=page) if receipt else None


def _receipt_for(ticket: Ticket) -> QuerySet[Receipt]:
    return Receipt.objects.filter(digest=encryption.digest(ticket.fingerprint))
