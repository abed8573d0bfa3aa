"""Telling a team's owners by mail that an automatic version was held back."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core import mail
from django.template.loader import render_to_string
from django.utils import timezone

from classifier.models import Role, User, Version
from classifier.services import outbound, site_mail
from classifier.services.background import kinds
from classifier.services.classifiers import quality_gate

BETWEEN_TRIES = timedelta(minutes=10)
TRIED_FOR = timedelta(days=1)

log = logging.getLogger(__name__)


def send_overdue() -> None:
    """Hand the workers each mail that is waiting, or whose last try failed."""
    for pk in Version.objects.filter(mail_due__lte=timezone.now()).values_list("pk", flat=True):
        TASK.send(pk)


def send(version_id: int) -> None:
    """Mail the owners about a held version, unless another worker is doing so or it has been settled."""
    now = timezone.now()
    row = Version.objects.filter(pk=version_id)
    if not row.filter(mail_due__lte=now).update(mail_due=now + BETWEEN_TRIES):
        return
    version = row.select_related("classifier__team").defer("model_json", "telling").get()
    doubt = quality_gate.worse_version_of(version.classifier)
    if doubt and doubt.version.held and settings.EMAIL_URL and now - version.created < TRIED_FOR:
        if doubt.undone:  # The next training shows whether there is still anything to tell.
            return
        try:
            site_mail.send(_message(doubt))
        except outbound.Unreachable as error:
            log.error("The mail about held version %s was not sent: %s", version_id, type(error).__name__)
            return
    row.update(mail_due=None)


def _message(doubt: quality_gate.WorseVersion) -> mail.EmailMessage:
    model = doubt.version.classifier
    owners = User.objects.filter(is_active=True, memberships__team=model.team, memberships__role=Role.OWNER)
    return mail.EmailMessage(
        subject=" ".join(f"A worse version of {model} was held back".split()),
        body=render_to_string(
            "versions/held_mail.txt", {"doubt": doubt, "model": model, "site": settings.PUBLIC_URL}
        ),
        to=list(owners.exclude(email="").values_list("email", flat=True)),
        headers={"Auto-Submitted": "auto-generated"},
    )


TASK = kinds.QuickTask("mail_held_version", send)
