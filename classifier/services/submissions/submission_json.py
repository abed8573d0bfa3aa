"""A submission as programs see it, in the API's replies and in webhooks alike."""

from typing import Any

from django.conf import settings
from django.urls import reverse

from classifier.models import Submission
from classifier.services.data import label_book
from classifier.services.data.label_book import LabelBook
from classifier.services.submissions import contents


def describe(submission: Submission, site: str = "", book: LabelBook | None = None) -> dict[str, Any]:
    """The submission's JSON, with its label under today's name.

    `site` begins its `url`, and is CLEARBAYES_PUBLIC_URL unless given. `book` saves a query for each of many.
    """
    book = book or label_book.read(submission.classifier)
    sent = contents.as_written(submission)
    return {
        "id": submission.pk,
        "external_id": submission.external_id,
        "conversation": submission.conversation_id,
        "source": submission.source,
        "received": submission.created.isoformat(timespec="seconds"),
        "sender": submission.sender or None,
        "fields": {name: text for name, text in sent if name in submission.fields},
        "extras": {name: submission.extras[name] for name, _ in sent if name in submission.extras},
        "read": submission.read,
        "attachments": _attachments(submission, site or settings.PUBLIC_URL),
        "label": book.name(submission.sorted_label_id),
        "decided_by": submission.decided_by,
        "inherited": submission.is_inherited,
        "rule_phrase": submission.rule_phrase or None,
        "tray": submission.tray,
        "answer": _answer(submission),
        "url": (site or settings.PUBLIC_URL) + submission.get_absolute_url(),
    }


def _attachments(submission: Submission, site: str) -> list[dict[str, Any]]:
    return [
        {
            "name": file["name"],
            "type": file["type"],
            "size": file["size"],
            "url": site
            + reverse("api:download_attachment", args=[submission.classifier.name, submission.pk, n]),
        }
        for n, file in enumerate(submission.attachments or ())
    ]


def _answer(submission: Submission) -> dict[str, Any] | None:
    if submission.answer is None:
        return None
    return {"model": submission.classifier.name, **submission.answer}
