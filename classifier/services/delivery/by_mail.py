"""Delivering as a plain-text mail, through the site's own mail server."""

from collections.abc import Sequence
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.message import sanitize_address
from django.utils.text import Truncator

from classifier.errors import Refusal
from classifier.services import outbound, site_mail
from classifier.services.delivery.notices import Notice
from classifier.services.submissions import contents

# A mailbox passes over any mail with this header, or a delivery to it would go round for ever.
OWN_HEADER = "X-ClearBayes-Delivery"
SUBJECT_CHARACTERS = 120
NO_SERVER = "This site has no mail server. Whoever runs it can name one in CLEARBAYES_EMAIL_URL."


def clean_address(typed: str) -> str:
    """Give the one mail address in what was typed."""
    if not settings.EMAIL_URL:
        raise Refusal(NO_SERVER)
    address = contents.address_in(typed)
    if not _fits_a_header(address) or typed.count("@") > 1:
        raise Refusal("Give one mail address, such as billing@example.org.")
    return address


def send(notice: Notice, address: str, secrets: Sequence[str]) -> None:
    """Hand the notice to the mail server. Every attempt has the same Message-ID."""
    if not settings.EMAIL_URL:
        raise outbound.Unreachable(NO_SERVER)
    site_mail.send(_as_mail(notice, address))


def _as_mail(notice: Notice, address: str) -> EmailMessage:
    headers = {
        "Message-ID": _message_id(notice.key),
        "Auto-Submitted": "auto-generated",
        "X-Auto-Response-Suppress": "All",
        OWN_HEADER: notice.key,
    }
    if notice.withdraws:
        headers["In-Reply-To"] = headers["References"] = _message_id(notice.withdraws)
    reply_to = [notice.reply_to] if _fits_a_header(notice.reply_to) else []
    return EmailMessage(_subject(notice), _body(notice), to=[address], reply_to=reply_to, headers=headers)


def _message_id(key: str) -> str:
    _, sender = parseaddr(settings.DEFAULT_FROM_EMAIL)
    return f"<{key}@{sender.rpartition('@')[2]}>"


def _subject(notice: Notice) -> str:
    """One line, in which nothing reads as a control character or as an encoded word."""
    words = f"[{notice.tray}] {notice.subject[: 2 * SUBJECT_CHARACTERS]}".split()
    printable = "".join(filter(str.isprintable, " ".join(words)))
    return Truncator(printable.replace("=?", "= ?")).chars(SUBJECT_CHARACTERS)


def _body(notice: Notice) -> str:
    """Our part comes first, so that a sender cannot put a verdict or a link of their own above it."""
    lines = [
        f"{notice.verdict} {notice.why}".strip(),
        f"{notice.link_text}: {notice.link}",
        "",
        "The message:" if notice.withdraws else "What was sent:",
    ]
    for name, text in notice.values:
        separator = "\n" if "\n" in text else " "
        lines += ["", f"{name}:{separator}{text}"]
    return "\n".join(lines) + "\n"


def _fits_a_header(address: str) -> bool:
    if not address or "=?" in address:
        return False
    try:
        sanitize_address(address, "utf-8")
    except ValueError:
        return False
    return True
