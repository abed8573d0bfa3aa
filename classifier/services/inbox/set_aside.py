"""Noticing when much of an inbox's mail is set aside, which may mean that real mail is taken for robots'."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from classifier.models import Classifier, Submission

RECENT = timedelta(days=7)
LATEST = 100
FEWEST = 3
LEAST_SHARE = 0.2


@dataclass(frozen=True)
class Share:
    """`mails` of a model's `latest` messages are mails that are still set aside."""

    classifier: Classifier
    mails: int
    latest: int


def large_shares(classifiers: QuerySet[Classifier]) -> list[Share]:
    """List the inboxes that have set much of their latest mail aside, some of it recently."""
    recent = Submission.objects.filter(
        classifier__in=classifiers,
        tray=Submission.Tray.SET_ASIDE,
        mail_digest__isnull=False,
        created__gte=timezone.now() - RECENT,
    )
    shares = map(_share, classifiers.filter(pk__in=recent.values("classifier")))
    return [share for share in shares if share.mails >= max(FEWEST, LEAST_SHARE * share.latest)]


def _share(classifier: Classifier) -> Share:
    latest = list(classifier.submissions.order_by("-pk").values_list("tray", "mail_digest")[:LATEST])
    mails = [digest for tray, digest in latest if digest and tray == Submission.Tray.SET_ASIDE]
    return Share(classifier, len(mails), len(latest))
