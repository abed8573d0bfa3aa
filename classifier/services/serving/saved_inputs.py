"""Inputs too long for an address, stored so that their calculation can have a link."""

import hashlib
import json
from datetime import timedelta

from django.utils import timezone

from classifier.columns import Cells
from classifier.models import Classifier, SavedInput

LOAN = timedelta(days=2)


def digest_of(cells: Cells) -> str:
    """Give the name under which these cells are saved."""
    return hashlib.sha256(json.dumps(list(cells)).encode()).hexdigest()[:32]


def keep(classifier: Classifier, cells: Cells) -> str:
    """Stores the cells for as long as the model lasts, and gives their digest."""
    saved, _ = classifier.saved_inputs.update_or_create(
        digest=digest_of(cells), defaults={"cells": list(cells), "expires": None}
    )
    return saved.digest


def lend(classifier: Classifier, cells: Cells) -> str:
    """Stores the cells for a day at least. A copy that nobody asked for must not outlive its original."""
    digest = digest_of(cells)
    expires = timezone.now() + LOAN
    saved, _ = SavedInput.objects.defer("cells").get_or_create(
        classifier=classifier, digest=digest, defaults={"cells": list(cells), "expires": expires}
    )
    if saved.expires and saved.expires < expires - LOAN / 2:
        SavedInput.objects.filter(pk=saved.pk, expires__isnull=False).update(expires=expires)
    return digest
