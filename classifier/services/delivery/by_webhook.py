"""Delivering as JSON, signed as the Standard Webhooks specification says."""

import base64
import json
from collections.abc import Sequence
from secrets import token_bytes

from django.utils import timezone
from standardwebhooks import Webhook

from classifier.services.delivery import posting
from classifier.services.delivery.notices import Notice

SECRET_BYTES = 32


def new_secret() -> str:
    """Make a signing secret, in the form that the specification's libraries take."""
    return "whsec_" + base64.b64encode(token_bytes(SECRET_BYTES)).decode()


def send(notice: Notice, address: str, secrets: Sequence[str]) -> None:
    """Post the notice. Every attempt has the same id, a fresh timestamp, and a signature by each secret."""
    event = {"type": notice.event, "timestamp": notice.time.isoformat(), "data": notice.data}
    body = json.dumps(event)
    now = timezone.now().replace(microsecond=0)
    headers = {
        "webhook-id": notice.key,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(notice.key, now, body) for secret in secrets),
    }
    posting.post(address, body.encode(), headers)
