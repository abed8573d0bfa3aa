"""Delivering as a plain-text mail, through the site's own mail server."""

import smtplib
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.message import sanitize_address
from django.utils.text import Truncator

from classifier.errors import Refusal
from classifier.services import outbound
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


def send(notice: Notice, address: str, secret: str) -> None:
    """Hand the notice to the mail server. Every attempt has the same Message-ID."""
    if not settings.EMAIL_URL:
        raise outbound.Unreachable(NO_SERVER)
    try:
        _as_mail(notice, address).send()
    except smtplib.SMTPRecipientsRefused:
        raise outbound.Unreachable(f"The mail server refused the address {address}.") from None
    except smtplib.SMTPAuthenticationError:
        raise outbound.Unreachable("The mail server refused the password in CLEARBAYES_EMAIL_URL.") from None
    except smtplib.SMTPResponseException as error:
        raise outbound.Unreachable(f"The mail server refused it, with the code {error.smtp_code}.") from None
    except OSError as error:
        raise outbound.Unreachable(outbound.explain(error, settings.EMAIL_HOST)) from None


def _as_mail(notice: Notice, address: str) -> EmailMessage:
    _, sender = parseaddr(settings.DEFAULT_FROM_EMAIL)
    headers = {
        "Message-ID": f"<{notice.key}@{sender.rpartition('@')[2]}>",
        "Auto-Submitted": "auto-generated",
        "X-Auto-Response-Suppress": "All",
        OWN_HEADER: notice.key,
    }
    reply_to = [notice.reply_to] if _fits_a_header(notice.reply_to) else []
    return EmailMessage(_subject(notice), _body(notice), to=[address], reply_to=reply_to, headers=headers)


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
        "What was sent:",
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
