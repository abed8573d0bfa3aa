"""Remembering which forms were sent, so that one sent twice is done once.

A `fingerprint` stands for all that was sent, and is never stored. A receipt is found by one hash of it and
sealed under another, so its reply can be read only by whoever sends the same thing again.
"""

import time
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from classifier.models import Receipt
from classifier.services import encryption

# A claim that is still unanswered after this long belongs to a process that died.
CLAIM_LIFE = timedelta(minutes=5)
PATIENCE_SECONDS = 30.0
POLL_SECONDS = 0.1


class Unanswered(Exception):
    """The same form was sent earlier, and has not been answered yet."""


def claim(fingerprint: str) -> str | None:
    """Give the reply that this form already had or, if it is the first, None.

    The caller then does the work, and must `answer` or `release`. A repeat waits here until it has.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        receipt = _matching(fingerprint).first()
        if receipt is None:
            if _insert(fingerprint):
                return None
        elif receipt.expires <= timezone.now():
            Receipt.objects.filter(pk=receipt.pk, expires=receipt.expires).delete()
        elif receipt.reply:
            return encryption.decrypt(receipt.reply, purpose=fingerprint)
        else:
            time.sleep(POLL_SECONDS)
    raise Unanswered


def answer(fingerprint: str, reply: str, *, life: timedelta) -> None:
    """Keep the reply to a claimed form for its repeats."""
    sealed = encryption.encrypt(reply, purpose=fingerprint)
    _matching(fingerprint).update(reply=sealed, expires=timezone.now() + life)


def release(fingerprint: str) -> None:
    """Forget a claimed form that changed nothing, so that sending it again tries again."""
    _matching(fingerprint).delete()


def note_onward(fingerprint: str, *, page: str, address: str) -> None:
    """Remember where a page's form led, for when the page itself is gone."""
    _matching(fingerprint).update(
        page=encryption.digest(page), onward=encryption.encrypt(address, purpose=page)
    )


def onward_from(page: str) -> str | None:
    """Give the address that this page's form last led to, if it is remembered."""
    recent = Receipt.objects.exclude(page="").filter(expires__gt=timezone.now())
    receipt = recent.filter(page=encryption.digest(page)).order_by("pk").last()
    return encryption.decrypt(receipt.onward, purpose=page) if receipt else None


def _matching(fingerprint: str) -> QuerySet[Receipt]:
    return Receipt.objects.filter(digest=encryption.digest(fingerprint))


def _insert(fingerprint: str) -> bool:
    try:
        with transaction.atomic():
            Receipt.objects.create(digest=encryption.digest(fingerprint), expires=timezone.now() + CLAIM_LIFE)
    except IntegrityError:
        return False
    return True
