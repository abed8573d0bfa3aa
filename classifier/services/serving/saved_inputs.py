"""Inputs that are no message or example, stored so that a link to their calculation need not hold them."""

import json
from datetime import timedelta

from django.utils import timezone

from classifier.columns import Cells
from classifier.models import Classifier, SavedInput
from classifier.services import encryption

LOAN = timedelta(days=2)
_DIGEST_LENGTH = 32


def digest_of(cells: Cells) -> str:
    """Give the name under which these cells are saved, against which no guess at them can be checked."""
    return encryption.digest(json.dumps(list(cells)))[:_DIGEST_LENGTH]


def keep(classifier: Classifier, cells: Cells) -> str:
    """Stores the cells for as long as the model lasts, and gives their digest."""
    saved, _ = classifier.saved_inputs.update_or_create(
        digest=digest_of(cells), defaults={"cells": list(cells), "expires": None}
    )
    return saved.digest


def lend(classifier: Classifier, cells: Cells) -> SavedInput:
    """Stores the cells for a day at least. A copy that nobody asked for must not outlive its original."""
    digest = digest_of(cells)
    expires = timezone.now() + LOAN
    saved, _ = SavedInput.objects.defer("cells").get_or_create(
        classifier=classifier, digest=digest, defaults={"cells": list(cells), "expires": expires}
    )
    if saved.expires and saved.expires < expires - LOAN / 2:
        SavedInput.objects.filter(pk=saved.pk, expires__isnull=False).update(expires=expires)
    return saved
