"""Importing a file: all of it, or nothing.

Rows are written in short transactions under an open revision, which hides them, and one update
publishes them. Housekeeping removes the rows of an attempt that never got that far.
"""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.db import IntegrityError

from classifier import tabular
from classifier.columns import Column
from classifier.errors import Refusal
from classifier.models import Change, Dataset, Job, Stage, Team, Upload, User
from classifier.services import cleaning, uploads
from classifier.services.background import jobs, kinds
from classifier.services.background.attempts import Attempt
from classifier.services.data import column_edits, revisions
from classifier.services.files import appending, import_rows
from classifier.services.files.skipped_rows import SkippedRows
from classifier.tabular.names import key


@dataclass(frozen=True)
class Params:
    name: str
    append: bool
    choices: dict[str, Any]
    skip_bad_rows: bool


def fitted(choices: tabular.Choices, dataset: Dataset | None) -> tabular.Choices:
    """When appending, the file's columns are matched to the dataset's."""
    if dataset is None:
        return choices
    stray = column_edits.stray_label_column(dataset)
    expected = tuple(column for place, column in dataset.shown_columns.items() if place != stray)
    labels = tuple(dataset.labels.in_use().values_list("name", flat=True))
    return replace(
        choices,
        expected=expected,
        expected_label=dataset.label_column,
        expected_labels=labels,
        appending=True,
    )


def preview(upload: Upload, choices: tabular.Choices, dataset: Dataset | None) -> tabular.Layout:
    """Reads the start of a file, as it would be imported into the dataset, or into a new one."""
    choices = fitted(choices, dataset)
    layout = uploads.inspect(upload, choices)
    if dataset is None:
        return layout
    layout = _under_present_names(layout, upload, choices, dataset)
    return replace(layout, warnings=[*appending.warnings(dataset, upload, layout), *layout.warnings])


def _under_present_names(
    layout: tabular.Layout, upload: Upload, choices: tabular.Choices, dataset: Dataset
) -> tabular.Layout:
    """A column may come under a name that it used to have."""
    expected = {column.name for column in choices.expected}
    aliases = {key(old): new for old, new in column_edits.aliases(dataset, dataset.columns).items()}
    lacking = expected.difference(layout.names)
    renames = {name: aliases[key(name)] for name in layout.names if aliases.get(key(name)) in lacking}
    if not renames:
        return layout
    return uploads.inspect(upload, replace(choices, renames={**renames, **choices.renames}))


def require_unused(team: Team, name: str) -> None:
    """Refuses a name that one of the team's datasets has."""
    if team.datasets.ready().filter(name=cleaning.clean_name(name)).exists():
        raise Refusal(
            f"There is already a dataset “{name}”. Choose another name or, to add to it, use its own page.",
            field="name",
        )


def start(
    upload: Upload,
    *,
    name: str,
    choices: tabular.Choices,
    user: User | None,
    skip_bad_rows: bool = False,
    send: bool = True,
    before_writing: Callable[[], None] = lambda: None,
) -> Job:
    """Starts a job that imports the file.

    Importing to a name that exists appends.
    """
    name = cleaning.clean_name(name)
    dataset = upload.team.datasets.ready().filter(name=name).first()
    if dataset:
        revisions.require_idle(dataset)
    layout = preview(upload, choices, dataset)
    merged_columns(dataset, layout)
    before_writing()
    if upload.jobs.active().exists():
        raise Refusal(f"{upload} is already being imported.")
    return JOB.start(
        Params(name, dataset is not None, choices.to_json(), skip_bad_rows),
        team=upload.team,
        user=user,
        title=f"Import {upload} into {name}",
        dataset=dataset,
        upload=upload,
        send=send,
    )


def skip_bad_rows(job: Job) -> None:
    """Try a refused import again without the rows that cannot be read."""
    if not (job.can_retry and job.result.get("bad_row")):
        raise Refusal("This job did not stop at a bad row.")
    skipping = replace(JOB.params_of(job), skip_bad_rows=True)
    Job.objects.filter(pk=job.pk).update(params=JOB.to_json(skipping), result={})
    jobs.retry(job)


def run(attempt: Attempt) -> None:
    """The job: writes the file's rows under an open revision, and then publishes them."""
    job = attempt.job
    params = JOB.params_of(job)
    if params.append and (job.dataset is None or job.dataset.stage != Stage.READY):
        raise Refusal(f"The dataset “{params.name}” has been deleted.")
    existing = job.dataset if params.append else None
    upload = uploads.upload_for(job)
    attempt.progress("Reading the file")
    layout = preview(upload, tabular.Choices.from_json(params.choices), existing)
    if existing:
        layout = _apart_from_the_label(layout, existing)
    columns = merged_columns(existing, layout)
    digest = appending.digest(upload, layout)
    with attempt.fenced():
        change = _open_revision(job, existing, layout)
    change.details["file"] = digest
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        skipped = SkippedRows(layout, spool)
        tally, warnings = import_rows.write(
            attempt, change, layout, columns, skipped if params.skip_bad_rows else None
        )
        if not tally:
            raise Refusal(f"{upload} has no examples that can be read.")
        skipped.attach(attempt, f"{PurePath(upload.name).stem}-skipped.csv")
    with attempt.fenced():
        publish(change, columns, len(existing.columns) if existing else 0, tally)
        message = f"Imported {revisions.counted(tally.total())}.{skipped.sentence}"
        attempt.record(dataset=change.dataset)
        attempt.finish(
            message,
            imported=tally.total(),
            skipped=skipped.count,
            revision=change.revision,
            warnings=[*layout.warnings, *warnings],
        )
        uploads.discard([upload])


JOB = kinds.JobKind(Job.Kind.IMPORT, Params, run)


def merged_columns(dataset: Dataset | None, layout: tabular.Layout) -> tuple[Column, ...]:
    """The dataset's columns, then any that only the file has."""
    if dataset is None:
        return layout.columns
    known = [column.name for column in dataset.shown_columns.values()]
    new = tuple(column for column in layout.columns if column.name not in known)
    if len(new) == len(layout.columns):
        raise Refusal(
            f"The file shares no column with “{dataset}”. The file has: {', '.join(layout.names)}. "
            f"The dataset has: {', '.join(known)}."
        )
    if len(known) + len(new) >= settings.MAX_COLUMNS:
        raise Refusal(f"A dataset can have at most {settings.MAX_COLUMNS:,} columns.")
    # A stray column in one appended file should not change what the models learn from.
    return dataset.columns + tuple(replace(column, kind="ignore") for column in new)


def _apart_from_the_label(layout: tabular.Layout, dataset: Dataset) -> tabular.Layout:
    """Rename an ordinary column that has the label's name, or later files and exports would confuse them."""
    for column in layout.columns:
        if key(column.name) == key(dataset.label_column):
            renamed = replace(column, name=f"{column.name[:180]} (in the file)")
            return replace(
                layout,
                names=tuple(renamed.name if name == column.name else name for name in layout.names),
                columns=tuple(renamed if each == column else each for each in layout.columns),
            )
    return layout


def _open_revision(job: Job, existing: Dataset | None, layout: tabular.Layout) -> Change:
    """Begins the import's revision, in a new and hidden dataset unless it appends."""
    dataset = existing or Dataset.objects.create(
        team=job.team,
        name=JOB.params_of(job).name,
        stage=Stage.BUILDING,
        label_column=layout.label or unused_name("label", layout.names),
        created_by=job.created_by,
    )
    return revisions.begin(
        dataset,
        kind=Change.Kind.IMPORT,
        summary=f"Imported {job.upload}",
        user=job.created_by,
        is_open=True,
        job=job,
        attempt=job.attempt,
    )


def unused_name(name: str, taken: Sequence[str]) -> str:
    """The name, with as many underscores after it as it needs to differ from those taken."""
    folded = {other.casefold() for other in taken}
    while name in folded:
        name += "_"
    return name


def publish(change: Change, columns: Sequence[Column], known: int, tally: revisions.Tally) -> None:
    """Makes the imported rows, and any new columns, visible.

    `known` is how many of the columns the dataset had when the import began.
    """
    dataset = change.dataset
    if known:
        column_edits.note_added(change, range(known, len(columns)))
    revisions.publish(change, tally, revisions.Tally())
    if len(columns) > known:
        if len(dataset.columns) != known:
            raise Refusal("Another import added columns meanwhile. Nothing was imported: retry.")
        dataset.columns_json += [asdict(column) for column in columns[known:]]
    dataset.stage = Stage.READY
    try:
        dataset.save(update_fields=["columns_json", "stage"])
    except IntegrityError:
        raise Refusal(
            f"Another dataset took the name “{dataset}” meanwhile. Import the file again."
        ) from None
