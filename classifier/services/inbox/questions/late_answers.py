"""The sweep's answers to the other questions: where a model failed, was missing, or has a new version."""

import time
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet

from classifier.models import Classifier, Inbox, Question, Stage, Submission, Verdict
from classifier.services.data.questions import questions
from classifier.services.inbox import sorting
from classifier.services.submissions.inbox_questions import InboxQuestions

SECONDS_FOR_EACH_INBOX = 2
LEFT_ALONE = (Submission.Tray.SET_ASIDE, Submission.Tray.DONE)


def answer_waiting() -> None:
    """Give each inbox whose project has other questions a short turn."""
    with_questions = Inbox.objects.filter(classifier__stage=Stage.READY, classifier__dataset__is_simple=False)
    for inbox in with_questions.select_related("classifier__dataset"):
        others = InboxQuestions(inbox.classifier).others
        models = {question: questions.main_model(question) for question in others}
        trained = {question: model for question, model in models.items() if model and model.live_id}
        for question, model in trained.items():
            seconds = SECONDS_FOR_EACH_INBOX / len(trained) / 2
            _work_down_the_open(inbox, question, model, deadline=time.monotonic() + seconds)
            _retry_the_waiting(inbox, question, deadline=time.monotonic() + seconds)


def _messages(inbox: Inbox) -> QuerySet[Submission]:
    return inbox.classifier.submissions.exclude(tray__in=LEFT_ALONE).order_by("-pk")


def _retry_the_waiting(inbox: Inbox, question: Question, deadline: float) -> None:
    waiting = Verdict.objects.filter(question=question, status=Submission.WAITING)
    for submission in _messages(inbox).filter(pk__in=waiting.values("submission"))[: sorting.MOST_AT_ONCE]:
        sorting.try_to_answer(submission)
        if time.monotonic() > deadline:
            return


def _work_down_the_open(inbox: Inbox, question: Question, model: Classifier, deadline: float) -> None:
    """Ask each new version, or setting of the dial, about the messages that have no answer, newest first."""
    asker = [model.live_id, model.threshold]
    progress: dict[str, Any] = inbox.progress or {}
    before = progress.get(question.key, {})
    below = before.get("below")
    if before.get("asker") != asker:
        below = inbox.classifier.submissions.aggregate(newest=Max("pk", default=0))["newest"] + 1
    decided = Verdict.objects.filter(submission=OuterRef("pk"), question=question, keys__isnull=False)
    still_open = _messages(inbox).exclude(Exists(decided))
    while below:
        submission = still_open.filter(pk__lt=below).first()
        if submission:
            sorting.try_to_answer(submission)
        below = submission.pk if submission else 0
        if time.monotonic() > deadline:
            break
    if before != (reached := {"asker": asker, "below": below}):
        inbox.progress = progress | {question.key: reached}
        Inbox.objects.filter(pk=inbox.pk).update(progress=inbox.progress)
