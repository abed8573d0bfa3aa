"""Writing an inbox's messages to a file: at once if they are few, and otherwise as a job."""

import hashlib
import json
import tempfile
import zipfile
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

from django.db.models import QuerySet

from classifier import tabular
from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.mail import evidence
from classifier.models import Classifier, Job, PublicForm, Submission, User, Verdict
from classifier.models.submissions import Keys, keys_in
from classifier.services import originals
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt, Watcher
from classifier.services.data import column_edits, label_book, revisions
from classifier.services.files import exports
from classifier.services.inbox import label_sync, long_cells
from classifier.services.inbox.trays import Selection
from classifier.services.submissions import contents
from classifier.services.submissions.inbox_questions import NO_LABEL, InboxQuestions

ARCHIVE = "zip"
ARCHIVE_NAME = f"inbox.{ARCHIVE}"
FORMATS = {**exports.FORMATS, ARCHIVE: "ZIP"}
MOST_AT_ONCE = 2_000
ROWS_PER_READ = 200
# Senders can make names up, so only the commonest of those that the form does not know get a column.
MOST_UNKNOWN_COLUMNS = 20
MOST_NAMES_COUNTED = 10_000

# The columns before and after what was sent.
ABOUT = ("submission", "received", "predicted", "probability", "status", "version", "label", "reviewed by")
AFTER = ("sorted under", "decided by", "came by", "caller's id", "other fields")
NUMBERS = ("submission", "probability", "version")
_READ = (
    *("pk", "created", "predicted", "predicted_label", "probability", "status", "version__number"),
    *("sorted_label", "decided_by", "reviewed_by__username", "source", "external_id", "fields", "extras"),
    *("mail_digest", "sorted_keys", "predicted_keys"),
)


@dataclass(frozen=True)
class Params:
    format: str
    selection: Selection


def is_large(submissions: QuerySet[Submission], format: str) -> bool:
    """Whether these may be too much to write while a request waits, as even a few originals can be."""
    return format == ARCHIVE or submissions[MOST_AT_ONCE:].exists()


def start(classifier: Classifier, selection: Selection, format: str, *, user: User | None) -> Job:
    """Queue an export. Asking again while it runs gives the same job."""
    if format not in FORMATS:
        raise Refusal(f"The formats are {', '.join(FORMATS)}.")
    asked = repr((classifier.pk, selection, format, user and user.pk))
    return JOB.start(
        Params(format, selection),
        team=classifier.team,
        user=user,
        title=f"Export the inbox of {classifier} as {FORMATS[format]}",
        key=hashlib.sha256(asked.encode(errors="replace")).hexdigest(),
        classifier=classifier,
    )


def run(attempt: Attempt) -> None:
    """Write the export that a job asks for."""
    classifier = attempt.job.classifier
    if classifier is None:
        raise Refusal("The model has been deleted.")
    params = JOB.params_of(attempt.job)
    label_sync.catch_up(classifier)
    submissions = params.selection.messages(classifier, label_book.read(classifier))
    with tempfile.TemporaryFile() as file:
        count = write(classifier, submissions, cast(BinaryIO, file), params.format, attempt.progress)
        attempt.attach(file, f"inbox.{params.format}")
    with attempt.fenced():
        attempt.finish(f"Exported {revisions.counted(count, 'message')}.", messages=count)


JOB = kinds.JobKind("export_inbox", Params, run, read_only=True)


def write(
    classifier: Classifier,
    submissions: QuerySet[Submission],
    file: BinaryIO,
    format: str,
    watcher: Watcher | None = None,
) -> int:
    """Write the messages, oldest first, and give how many there were."""
    ids = list(submissions.order_by("pk").values_list("pk", flat=True))
    if format == ARCHIVE:
        _write_archive(classifier, ids, file, watcher)
    else:
        _write_table(classifier, ids, file, format, watcher)
    return len(ids)


def _write_archive(
    classifier: Classifier, ids: Sequence[int], file: BinaryIO, watcher: Watcher | None
) -> None:
    """The table, and each original under its message's number."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("inbox.csv", "w", force_zip64=True) as table:
            _write_table(classifier, ids, cast(BinaryIO, table), "csv", watcher)
        for row in _read(ids, ("pk", "attachments"), "Adding the originals", watcher):
            if row["attachments"] is not None and (content := originals.content(row["pk"])):
                archive.writestr(f"originals/{row['pk']}.eml", content)


def _write_table(
    classifier: Classifier, ids: Sequence[int], file: BinaryIO, format: str, watcher: Watcher | None
) -> None:
    names = _sent_names(classifier, ids, watcher)
    columns = [Column(name, "number" if name in NUMBERS else "text") for name in ABOUT]
    columns += [Column(f"{name} (sent)" if name in ABOUT + AFTER else name, "text") for name in names]
    columns += [Column(name, "text") for name in AFTER]
    asked = InboxQuestions(classifier)
    for question in asked.others:
        is_taken = any(column.name == question.name for column in columns)
        columns.append(Column(f"{question.name} (answer)" if is_taken else question.name, "text"))
        columns.append(Column(f"{question.name} (decided by)", "text"))
    rows = rows_of(asked, ids, names, watcher)
    if format == "xlsx" and (spares := long_cells.spare_columns(rows_of(asked, ids, names, watcher))):
        columns = long_cells.widened(columns, spares)
        rows = (long_cells.spread(row, spares) for row in rows)
    tabular.write(file, format, columns, rows)


def rows_of(
    asked: InboxQuestions, ids: Sequence[int], names: Sequence[str], watcher: Watcher | None = None
) -> Iterator[Cells]:
    """A row for each message: `ABOUT`, what was sent under `names`, `AFTER`, and the other answers."""
    aliases = _aliases(asked.classifier)
    verdicts: dict[int, list[Verdict]] = {}
    for row in _read(ids, _READ, "Writing the messages", watcher):
        if row["pk"] not in verdicts:
            place = bisect_left(ids, row["pk"])
            some = ids[place : place + ROWS_PER_READ]
            verdicts = {pk: [] for pk in some} | asked.verdicts_of(some)
        sorted_under = _cell(asked, keys_in(row["sorted_keys"], row["sorted_label"]))
        about = [
            row["pk"],
            row["created"].isoformat(timespec="seconds"),
            _cell(asked, keys_in(row["predicted_keys"], row["predicted_label"])) or row["predicted"],
            row["probability"],
            row["status"],
            row["version__number"],
            sorted_under if row["decided_by"] == Submission.Decider.PERSON else None,
            row["reviewed_by__username"],
        ]
        sent = row["extras"] | contents.renamed(row["fields"], aliases)
        if row["mail_digest"]:
            sent = {name: evidence.as_written(text) for name, text in sent.items()}
        named = [sent.pop(name, None) for name in names]
        others = json.dumps(sent, ensure_ascii=False) if sent else None
        after = [sorted_under, row["decided_by"], row["source"], row["external_id"], others]
        by_question = {each.question_id: each for each in verdicts[row["pk"]]}
        for question in asked.others:
            verdict = by_question.get(question.pk, Verdict())
            after += [_cell(asked, verdict.label_keys), verdict.decided_by]
        yield [None if value is None else str(value) for value in [*about, *named, *after]]


def _cell(asked: InboxQuestions, keys: Keys) -> str | None:
    return None if keys is None else "; ".join(asked.names(keys)) or f"({NO_LABEL})"


def _sent_names(classifier: Classifier, ids: Sequence[int], watcher: Watcher | None) -> list[str]:
    """The names that get a column: the model's, the form's, and the commonest of the rest."""
    known = dict.fromkeys(column.name for column in contents.columns(classifier))
    aliases = _aliases(classifier)
    extras: Counter[str] = Counter()
    for row in _read(ids, ("fields", "extras"), "Finding the columns", watcher):
        known.update(dict.fromkeys(contents.renamed(row["fields"], aliases)))
        for name in row["extras"]:
            if name in extras or len(extras) < MOST_NAMES_COUNTED:
                extras[name] += 1
    for form in PublicForm.objects.filter(classifier=classifier):
        known.update(dict.fromkeys(form.extra_fields))
    unknown = [name for name, _ in extras.most_common() if name not in known]
    return [*known, *unknown[:MOST_UNKNOWN_COLUMNS]]


def _aliases(classifier: Classifier) -> dict[str, str]:
    return column_edits.aliases(classifier.dataset, contents.every_column(classifier))


def _read(ids: Sequence[int], fields: Sequence[str], step: str, watcher: Watcher | None) -> Iterator[Any]:
    for start in range(0, len(ids), ROWS_PER_READ):
        if watcher:
            watcher(step, start / len(ids))
        some = Submission.objects.filter(pk__in=ids[start : start + ROWS_PER_READ])
        yield from some.order_by("pk").values(*fields)
