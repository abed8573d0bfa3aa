"""A submission as programs see it, in the API's replies and in webhooks alike."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.urls import reverse

from classifier.models import Question, Submission, Verdict
from classifier.models.submissions import Keys
from classifier.services.submissions import contents
from classifier.services.submissions.inbox_questions import InboxQuestions


def describe(
    submission: Submission,
    site: str = "",
    asked: InboxQuestions | None = None,
    verdicts: Sequence[Verdict] | None = None,
) -> dict[str, Any]:
    """The submission's JSON, with its labels and questions under today's names.

    `site` begins its `url`, and is CLEARBAYES_PUBLIC_URL unless given. `asked` and `verdicts` save queries.
    """
    asked = asked or InboxQuestions(submission.classifier)
    if verdicts is None:
        verdicts = asked.verdicts_of([submission.pk], whole=True)[submission.pk]
    has_several = submission.sorted_keys is not None or "labels" in (submission.answer or {})
    own = _labels(asked, submission.label_keys, several=asked.own.several if asked.own else has_several)
    own |= {"decided_by": submission.decided_by, "answer": _answer(submission)}
    by_question = {each.question_id: each for each in verdicts}
    questions = {asked.own.name: own} if asked.own else {}
    questions |= {
        each.name: _other(asked, each, by_question.get(each.pk, Verdict())) for each in asked.others
    }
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
        "language": submission.language,
        "attachments": _attachments(submission, site or settings.PUBLIC_URL),
        **own,
        "inherited": submission.is_inherited,
        "rule_phrase": submission.rule_phrase or None,
        "tray": submission.tray,
        "questions": questions,
        "url": (site or settings.PUBLIC_URL) + submission.get_absolute_url(),
    }


def _labels(asked: InboxQuestions, keys: Keys, *, several: bool) -> dict[str, Any]:
    names = None if keys is None else asked.names(keys)
    if several:
        return {"label": None, "labels": names}
    return {"label": names[0] if names else None}


def _other(asked: InboxQuestions, question: Question, verdict: Verdict) -> dict[str, Any]:
    labels = _labels(asked, verdict.label_keys, several=question.several)
    return labels | {"decided_by": verdict.decided_by, "answer": verdict.answer}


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
