"""The job that erases a phrase. Every step can be repeated, so after a kill it simply starts again."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.contrib.admin.models import LogEntry
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from classifier.errors import Busy, Refusal
from classifier.models import Change, Dataset, Erasure, Example, Job, SavedInput, Submission, Team, User
from classifier.services import encryption, uploads
from classifier.services.background import cleanup, jobs, kinds
from classifier.services.background.attempts import Attempt
from classifier.services.data import revisions
from classifier.services.operations.erasure import finding, stores, unlearning
from classifier.services.operations.erasure.phrases import Phrase

ERASED = "[erased]"
STOPPED = "An erasure stopped this job, since it might have held on to what was erased."
# What an owner is told beforehand.
ALSO_DONE = (
    "Stops the team's other jobs. They can be retried, but one that reads a file needs it uploaded again.",
    "Deletes the team's uploaded files and waiting downloads, as not every format can be searched.",
)
OUT_OF_REACH = (
    "Backups, exports and models that were downloaded earlier.",
    "Messages that were already delivered, and the mails that are still in a mailbox.",
    "Members' own accounts, and whatever a PostgreSQL server or the disk itself keeps of deleted data.",
)
_PURPOSE = "erasure"
_CHECKPOINT_TRIES = 60
_TIME_TO_STORE_A_FILE = timedelta(minutes=10)


def start(team: Team, phrase: Phrase, *, user: User | None, send: bool = True) -> Job:
    """Queue the erasure of everything that holds the phrase. While that is under way, it gives that job."""
    with transaction.atomic():
        key = encryption.digest(phrase.text.casefold())
        job = JOB.start(kinds.NoParams(), team=team, user=user, title="Erasure", key=key, send=send)
        encrypted = encryption.encrypt(phrase.text, purpose=_PURPOSE)
        Erasure.objects.get_or_create(
            job=job, defaults={"team": team, "user": user, "sealed_phrase": encrypted}
        )
    return job


def describe(counts: dict[str, int]) -> str:
    """Put an erasure's counts into words, such as "2 examples, 1 message"."""
    return ", ".join(revisions.counted(count, noun) for noun, count in counts.items() if count)


def run(attempt: Attempt) -> None:
    """Erase the texts, then what versions learnt from them, then the bytes that linger on the disk."""
    _wait_for_other_erasures(attempt.job)
    erasure = attempt.job.erasure
    warnings = []
    if erasure.sealed_phrase:
        phrase = _decrypted_phrase(erasure)
        _stop_other_jobs(attempt)
        _erase_records(attempt, phrase)
        _stop_other_jobs(attempt)  # any that began meanwhile
        warnings = unlearning.unlearn(attempt)
        _erase_traces(attempt, phrase)
        with attempt.fenced():
            Erasure.objects.filter(pk=erasure.pk).update(sealed_phrase="")
            attempt.record(key="")
    attempt.progress("Clearing the disk")
    _delete_files(attempt.job.team)
    cleanup.clear()
    _overwrite_deleted_bytes()
    with attempt.fenced():
        Erasure.objects.filter(pk=erasure.pk).update(finished=timezone.now())
        erasure.refresh_from_db()
        erased = describe(erasure.counts)
        message = f"Erased {erased}." if erased else "Nothing held that phrase."
        attempt.finish(message, erased=erasure.counts, warnings=warnings)


JOB = kinds.JobKind(Job.Kind.ERASE, kinds.NoParams, run)


def _wait_for_other_erasures(job: Job) -> None:
    """Two at once would stop each other's retraining. Of two that begin together, the older goes first."""
    others = job.team.jobs.filter(kind=Job.Kind.ERASE, state=Job.State.RUNNING).exclude(pk=job.pk)
    if others.filter(Q(pk__lt=job.pk) | ~Q(step="")).exists():
        raise Busy("Another erasure is under way. Try again once it has finished.")


def _decrypted_phrase(erasure: Erasure) -> Phrase:
    text = encryption.decrypt(erasure.sealed_phrase, purpose=_PURPOSE)
    if text is None:
        raise Refusal("The site's secret key has changed since this erasure began. Start it again.")
    return Phrase(text)


def _stop_other_jobs(attempt: Attempt) -> None:
    attempt.progress("Stopping other jobs")
    with attempt.fenced():
        jobs.stop(attempt.job.team.jobs.exclude(kind=Job.Kind.ERASE), Job.State.CANCELLED, STOPPED)
    cleanup.clear()  # what they had half written, and whatever was deleted but is not yet gone


@contextmanager
def _counting(attempt: Attempt) -> Iterator[Counter[str]]:
    """A transaction that adds to the erasure's record whatever is counted in it."""
    with attempt.fenced():
        counts: Counter[str] = Counter()
        yield counts
        erasure = Erasure.objects.get(job=attempt.job)
        erasure.counts = dict(Counter(erasure.counts) + counts)
        erasure.save(update_fields=["counts"])


def _erase_records(attempt: Attempt, phrase: Phrase) -> None:
    attempt.progress("Searching")
    records = finding.records_holding(attempt.job.team, phrase)
    for dataset in Dataset.objects.filter(pk__in=records.examples):
        for numbers in finding.in_batches(records.examples[dataset.pk]):
            attempt.progress("Erasing examples")
            with _counting(attempt) as counts:
                counts.update(_erase_examples(attempt.job, dataset, numbers))
    for ids in finding.in_batches(records.messages):
        attempt.progress("Erasing messages")
        with _counting(attempt) as counts:
            taught_since_the_search = finding.examples_made_from(ids)
            for dataset in Dataset.objects.filter(pk__in=taught_since_the_search):
                numbers = sorted(taught_since_the_search[dataset.pk])
                counts.update(_erase_examples(attempt.job, dataset, numbers))
            counts[stores.MESSAGES.noun] += _delete(Submission.objects.filter(pk__in=ids))


def _erase_examples(job: Job, dataset: Dataset, numbers: list[int]) -> dict[str, int]:
    """The messages that they came from go at the same moment, since nothing else would lead to those."""
    rows = Example.objects.filter(dataset=dataset, number__in=numbers)
    with revisions.change(dataset, Change.Kind.DELETE, "", user=job.created_by) as change:
        unlearning.note(job.erasure, finding.versions_that_learnt(dataset.pk, numbers))
        examples = rows.values("number").distinct().count()
        change.details = {"is_erasure": True}
        change.summary = f"Erased {revisions.counted(examples)} for good"
        rows.filter(retired=None).update(retired=change.revision)
    rows.delete()
    sources = Submission.objects.filter(classifier__dataset=dataset, example_number__in=numbers)
    return {stores.EXAMPLES.noun: examples, stores.MESSAGES.noun: _delete(sources)}


def _erase_traces(attempt: Attempt, phrase: Phrase) -> None:
    """Deal with the places into which a text or a file's name gets copied."""
    attempt.progress("Erasing other traces")
    team = attempt.job.team
    for store in stores.DELETED:
        for ids in finding.in_batches(store.holding(team, phrase)):
            rows = store.rows(team).filter(pk__in=ids)
            if rows.model is Job:
                rows = rows.exclude(kind=Job.Kind.ERASE)
            with _counting(attempt) as counts:
                counts[store.noun] = _delete(rows)
    for store in stores.BLANKED:
        for ids in finding.in_batches(store.holding(team, phrase)):
            rows = store.rows(team).filter(pk__in=ids)
            with _counting(attempt) as counts:
                counts[store.noun] = rows.update(**dict.fromkeys(store.fields, ERASED))
    with attempt.fenced():
        _blank_undone_summaries(team, phrase)
        _blank_admin_log(phrase)
        # These are copies of long examples and messages, which are made again whenever a link needs one.
        SavedInput.objects.filter(classifier__team=team, expires__isnull=False).delete()


def _delete(rows: QuerySet[Any]) -> int:
    if rows.model is Job:
        cleanup.remove_files(rows)
    _, by_table = rows.delete()
    return by_table.get(rows.model._meta.label, 0)


def _blank_undone_summaries(team: Team, phrase: Phrase) -> None:
    for change in Change.objects.filter(dataset__team=team, details__has_key="original"):
        if phrase.is_in(change.details["original"]["summary"]):
            change.details["original"]["summary"] = ERASED
            change.save(update_fields=["details"])


def _blank_admin_log(phrase: Phrase) -> None:
    """The log has no teams, and only administrators read it. So its count is not reported."""
    entries = LogEntry.objects.values_list("pk", "object_repr", "change_message")
    for ids in finding.in_batches(pk for pk, *texts in entries if phrase.is_in(texts)):
        LogEntry.objects.filter(pk__in=ids).update(object_repr=ERASED, change_message="")


def _delete_files(team: Team) -> None:
    """A job that is active began after the erasure, and keeps its file."""
    cleanup.remove_files(team.jobs.exclude(state__in=Job.ACTIVE))
    uploads.discard(team.uploads.filter(jobs=None))
    for name in cleanup.stray_files(older_than=_TIME_TO_STORE_A_FILE):
        default_storage.delete(name)


def _overwrite_deleted_bytes() -> None:
    """SQLite keeps what was deleted in its file's free pages, and in its write-ahead log."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        for _ in range(_CHECKPOINT_TRIES):
            is_busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not is_busy:
                return
            time.sleep(1)
    raise Refusal("The text is erased, but a long read kept SQLite's log from being cleared. Retry this job.")
