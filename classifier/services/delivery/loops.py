"""Knowing our own deliveries when they come back, so that none goes round for ever."""

import re
from email.utils import getaddresses

from classifier.mail import Mail
from classifier.models import Classifier, Delivery

# It holds the delivery's key, which is also the first half of its Message-ID.
OWN_HEADER = "X-ClearBayes-Delivery"
KEY_PATTERN = "msg_[0-9a-f]{32}"
_OWN_ID = re.compile(f"<({KEY_PATTERN})@")
_QUOTED_HEADER = re.compile(rf"{OWN_HEADER}:\s{{0,9}}({KEY_PATTERN})".encode(), re.IGNORECASE)


def is_echo(classifier: Classifier, raw: bytes, mail: Mail) -> bool:
    """Tell whether a mail is a delivery, its bounce, or an answer that its receiver sent to the site.

    An out-of-office reply or a help desk's receipt need not say that it is automatic. But a person's
    answer to a delivery, or their forward of one, has the customer among its addresses.
    """
    if OWN_HEADER.lower() in mail.headers:
        return True
    answered = _OWN_ID.match(mail.in_reply_to or "".join(mail.references[-1:]))
    quoted = _QUOTED_HEADER.search(raw)
    key = answered[1] if answered else quoted[1].decode() if quoted else None
    if key is None:
        return False
    if mail.is_automatic:
        return True
    parties = {mail.sender_address, mail.reply_to, *mail.cc}
    parties.update(address for _, address in getaddresses([mail.headers.get("to", "")]))
    deliveries = Delivery.objects.filter(destination__classifier=classifier, key=key)
    customer = deliveries.values_list("submission__sender", flat=True).first()
    if customer is None:  # Another model's, a test's, or too old for the log.
        return False
    return customer.casefold() not in {address.casefold() for address in parties if address}
