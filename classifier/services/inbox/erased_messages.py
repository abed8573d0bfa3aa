"""Keeping erased messages out. Only hashes are remembered, and a person's new messages still arrive."""

from collections.abc import Iterable
from datetime import datetime

from classifier.errors import Conflict
from classifier.mail import Mail
from classifier.models import Classifier, Dataset, ErasedDigest, Submission, Team
from classifier.services import encryption
from classifier.services.submissions import contents


class Erased(Conflict):
    """The message was handed in before, and erased."""

    def __init__(self) -> None:
        super().__init__("An owner of the team has erased this message, so it is not taken again.")


def digests_of(submission: Submission) -> list[str]:
    """Give the hashes by which a message would be known if it came again, the most general first."""
    digests = [submission.mail_digest] if submission.mail_digest else []
    if submission.external_id:
        digests.append(encryption.digest(f"message {submission.classifier_id} {submission.external_id}"))
    return digests


def sender_of(submission: Submission) -> str | None:
    """Give who sent a message, as the example that it becomes remembers them."""
    names = [submission.extras.get("From"), submission.sender]
    return ", ".join(dict.fromkeys(filter(None, names))) or None


def remember(team: Team, digests: Iterable[str | None]) -> None:
    """Refuse from now on the messages that have these hashes."""
    rows = [ErasedDigest(team=team, digest=digest) for digest in set(digests) if digest]
    ErasedDigest.objects.bulk_create(rows, ignore_conflicts=True)


def remember_sender(team: Team, phrase: str, *, until: datetime) -> None:
    """If the phrase is an address, leave out the mail that a mailbox had from it by this time.

    The team may have deleted some of that mail before the erasure, and so have nothing else to know it by.
    """
    if address := contents.address_in(phrase):
        team.erased_digests.update_or_create(digest=_of_sender(team.pk, address), defaults={"erased": until})


def require_not_erased(owner: Classifier | Dataset, digests: list[str]) -> None:
    """Raise Erased if a message with any of these hashes was erased."""
    if digests and ErasedDigest.objects.filter(team=owner.team_id, digest__in=digests).exists():
        raise Erased


def is_from_before_an_erasure(owner: Classifier | Dataset, mail: Mail, arrived: datetime) -> bool:
    """Tell whether a mail's sender was erased after it reached its mail server."""
    senders = [_of_sender(owner.team_id, address) for address in (mail.sender_address, mail.reply_to)]
    erased = ErasedDigest.objects.filter(team=owner.team_id, digest__in=senders)
    # A mail server's times are in whole seconds.
    return any(arrived < when.replace(microsecond=0) for when in erased.values_list("erased", flat=True))


def _of_sender(team_id: int, address: str) -> str:
    return encryption.digest(f"sender {team_id} {address.casefold()}")
