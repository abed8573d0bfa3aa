"""Getting a report: counted on the spot if that is quick, and otherwise by a job, which keeps it."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from classifier.models import FileAnswers, Job, KeptReport, User
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt
from classifier.services.predictions import refreshing
from classifier.services.reports import counting, subjects
from classifier.services.reports.choices import Choices, digest
from classifier.services.reports.results import REPORT, Report
from classifier.services.reports.sources.examples import Examples
from classifier.services.reports.sources.file_rows import FileRows
from classifier.services.reports.subjects import Subject

KEPT_FOR = timedelta(days=1)
# A busy inbox changes before any job can end. So a fresh count is shown, and says that it is behind.
JUST_COUNTED = timedelta(seconds=10)
REST_AFTER_FAILURE = timedelta(minutes=1)


@dataclass(frozen=True)
class Found:
    """`is_behind` says that the texts have changed since the report's job began."""

    report: Report
    is_behind: bool = False


def obtain(subject: Subject, *, user: User | None, may_be_behind: bool = True) -> Found | Job:
    """Give the report, or the job that is counting it or has just failed to."""
    if subject.texts.is_quick(subject.questions):
        return Found(counting.count(subject))
    key = _key(subject)
    if kept := KeptReport.objects.filter(key=key).first():
        is_behind = kept.state != _state(subject)
        if not is_behind or (may_be_behind and timezone.now() - kept.finished < JUST_COUNTED):
            return Found(REPORT.validate_json(bytes(kept.content)), is_behind)
    lately = subject.team.jobs.filter(finished__gt=timezone.now() - REST_AFTER_FAILURE)
    stopped = lately.filter(kind=JOB.name, key=key).exclude(state=Job.State.DONE).last()
    return stopped or _start(subject, key, user)


def _start(subject: Subject, key: str, user: User | None) -> Job:
    if isinstance(subject.texts, Examples):  # This job goes first, and leaves its predictions for the next.
        for model in filter(None, (asked.model for asked in subject.questions)):
            refreshing.refresh(model)
    title = f"Count a report on {subject.owner}"
    return JOB.start(subject.choices, key=key, user=user, title=title, **subject.ownership)  # type: ignore[arg-type]


def run(attempt: Attempt) -> None:
    """Count a report and keep it."""
    subject = subjects.find(JOB.params_of(attempt.job))
    key, state = _key(subject), _state(subject)
    if isinstance(subject.texts, FileRows):
        _keep_answers(attempt, subject, subject.texts)
    attempt.progress("Reading the texts")
    report = counting.count(subject, lambda share: attempt.progress("Counting", share))
    with attempt.fenced():
        content = {"state": state, "content": REPORT.dump_json(report), **subject.ownership}
        KeptReport.objects.update_or_create(key=key, defaults=content)
        attempt.finish("The report is ready.")


JOB = kinds.JobKind("report", Choices, run, read_only=True)


def _keep_answers(attempt: Attempt, subject: Subject, rows: FileRows) -> None:
    for asked in subject.questions:
        blocks = rows.answers_to_keep(asked, lambda share: attempt.progress("Classifying the rows", share))
        with attempt.fenced():
            FileAnswers.objects.bulk_create(blocks, batch_size=10, ignore_conflicts=True)


def _key(subject: Subject) -> str:
    """Names are part of what is asked, so that a report is never shown under old ones."""
    names = [
        (asked.name, [(pk, asked.book.name(pk)) for pk in asked.book.rows]) for asked in subject.questions
    ]
    return digest(subject.choices, subject.splits, names)


def _state(subject: Subject) -> str:
    return digest(subject.texts.state(subject.questions))


def remove_old() -> None:
    """Delete what reports keep only for a time. Nobody asked for their jobs, which would crowd the list."""
    long_ago = timezone.now() - KEPT_FOR
    KeptReport.objects.filter(finished__lt=long_ago).delete()
    FileAnswers.objects.filter(job__output="").delete()
    Job.objects.filter(kind=JOB.name, finished__lt=long_ago).delete()
