"""The recurring lines that only senders' addresses or the inbox can show. Training finds the rest."""

import json
from collections.abc import Iterator, Sequence

from classifier import bayes
from classifier.columns import Column
from classifier.mail import learning
from classifier.mail.learning import Letter
from classifier.models import Submission, Version

NEWEST = 2_000
SENDER_COLUMNS = ("from", "sender", "email")
_AT_ONCE = 100


def learn(version: Version, columns: Sequence[Column], settings: bayes.Settings) -> list[str]:
    """Give the lines' digests, from the newest of a version's examples and of its model's messages."""
    if not settings.cuts_mail:
        return []
    messages = list(_messages(version))
    return [
        *learning.across_senders(messages),
        *learning.across_labels(messages),
        *learning.of_senders([*messages, *_examples(version, columns)]),
    ]


def _messages(version: Version) -> Iterator[Letter]:
    newest = version.classifier.submissions.exclude(tray=Submission.Tray.SET_ASIDE).order_by("-pk")[:NEWEST]
    for fields, label, sender in newest.values_list("fields", "sorted_label", "sender").iterator(_AT_ONCE):
        yield from (Letter.read(text, label, sender) for text in fields.values() if "\n" in text)


def _examples(version: Version, columns: Sequence[Column]) -> Iterator[Letter]:
    places = [place for place, column in enumerate(columns) if column.name.casefold() in SENDER_COLUMNS]
    newest = version.training_examples().order_by("-number")[:NEWEST]
    for cells_json, sender in newest.values_list("cells_json", "sender").iterator(_AT_ONCE):
        cells = json.loads(cells_json)
        texts = [cell for cell, column in zip(cells, columns, strict=False) if column.is_text and cell]
        addresses = [sender, *(cells[place] for place in places if place < len(cells))]
        if address := next(filter(None, addresses), None):
            yield from (Letter.read(text, sender=address) for text in texts if "\n" in text)
