"""Handing out random checks, which narrow a report's margins."""

import random

from django.db import transaction

from classifier.models import Classifier, Inbox, Submission
from classifier.services.reports.sources.messages import first_messages

AT_A_TIME = 50
Tray = Submission.Tray


@transaction.atomic
def draw_messages(holder: Classifier) -> tuple[int, int]:
    """Draw unreviewed conversations until enough wait. Gives how many do in To check, and in Unsure."""
    list(Inbox.objects.select_for_update().filter(classifier=holder))  # so that two people draw one lot
    unreviewed = first_messages(holder).filter(tray__in=[Tray.SORTED, Tray.UNSURE])
    unreviewed = unreviewed.exclude(decided_by=Submission.Decider.PERSON).exclude(status=Submission.WAITING)
    waiting = unreviewed.filter(spot_check=True)
    others = list(unreviewed.filter(spot_check=False).values_list("pk", flat=True))
    wanted = max(AT_A_TIME - waiting.count(), 0)
    Submission.objects.filter(pk__in=random.sample(others, min(wanted, len(others)))).update(spot_check=True)
    return waiting.filter(tray=Tray.SORTED).count(), waiting.filter(tray=Tray.UNSURE).count()
