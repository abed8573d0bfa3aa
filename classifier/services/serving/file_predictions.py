"""Classifying a whole file, or a dataset's unlabelled examples, a batch at a time.

`file_batches` and `example_batches` read, `predict` answers one batch, and `write` stores the output.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import PurePath
from typing import Any

import polars as pl

from classifier import bayes, tabular
from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Job, Upload, User, Version
from classifier.models.datasets import cells_at
from classifier.services import cleaning, uploads
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt
from classifier.services.data import batches, revisions
from classifier.services.files import column_matching
from classifier.services.files.column_matching import Sources
from classifier.services.serving import classifying
from classifier.tabular.names import key

ADDED = (
    Column("predicted_label", "category"),
    Column("probability", "number"),
    Column("status", "category"),
    Column("reasons", "text"),
    Column("problem", "text"),
)
REASONS = 3
BATCH_ROWS = 40_000
BATCH_CHARACTERS = 12_000_000


@dataclass(frozen=True)
class Params:
    """A job with `sources` reads a file. One without reads its dataset."""

    version: int
    threshold: float
    format: str
    choices: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str | None] | None = None
    warnings: Sequence[str] = ()
    with_labelled: bool = False


@dataclass
class Batch:
    """`originals` come back as they are. `cells` follow the model's columns; None asks for no prediction."""

    originals: list[Cells] = field(default_factory=list)
    cells: list[Cells | None] = field(default_factory=list)
    problems: list[str | None] = field(default_factory=list)
    progress: float = 0.0


def start(
    classifier: Classifier,
    upload: Upload,
    *,
    choices: tabular.Choices,
    sources: Sources,
    format: str,
    user: User | None,
    send: bool = True,
) -> Job:
    """`sources` corrects the guess of which column is which."""
    columns = classifying.live_version(classifier).model.columns
    layout = column_matching.inspect(upload, columns, choices)
    sources = column_matching.resolve(columns, layout, sources)
    if upload.jobs.active().exists():
        raise Refusal(f"A job is already reading {upload}.")
    params = replace(
        _live_params(classifier, format),
        choices=choices.to_json(),
        sources=dict(sources),
        warnings=layout.warnings,
    )
    return _start(classifier, upload.name, user, params, upload=upload, send=send)


def start_on_dataset(classifier: Classifier, *, with_labelled: bool, format: str, user: User | None) -> Job:
    dataset = classifier.dataset
    if dataset is None or not dataset.unlabelled:
        raise Refusal(f"“{classifier}” has no dataset with unlabelled examples.")
    params = replace(_live_params(classifier, format), with_labelled=with_labelled)
    return _start(classifier, f"the unlabelled examples of {dataset}", user, params, dataset=dataset)


def _live_params(classifier: Classifier, format: str) -> Params:
    """The job keeps to the version and threshold of this moment, whatever goes live while it waits."""
    number = classifying.live_version(classifier).number
    assert number
    return Params(number, classifier.threshold, format)


def params_of(job: Job) -> Params:
    """Read the params of a job that classifies."""
    return kinds.job_kind(Job.Kind.CLASSIFY).params_of(job)


def _start(classifier: Classifier, what: str, user: User | None, params: Params, **options: Any) -> Job:
    return kinds.job_kind(Job.Kind.CLASSIFY).start(
        params,
        team=classifier.team,
        user=user,
        title=f"Classify {what} with {classifier}",
        classifier=classifier,
        **options,
    )


def run(
    attempt: Attempt, version: Version, stem: str, columns: Sequence[Column], source: Iterable[Batch]
) -> None:
    job = attempt.job
    tally: Counter[str] = Counter()

    def rows() -> Iterator[Cells]:
        for batch in source:
            yield from predict(version, batch, params_of(job).threshold, tally)
            attempt.progress("Classifying", batch.progress)

    write(attempt, stem, columns, rows())
    finish(attempt, tally)


def version_of(job: Job) -> Version:
    versions = Version.objects.ready().filter(classifier_id=job.classifier_id or 0)
    version = versions.filter(number=job.params["version"]).first()
    if version is None:
        raise Refusal(f"Version {job.params['version']} of the model has been deleted.")
    classifying.require_counts(version)
    return version


def read(job: Job, version: Version) -> tuple[str, list[Column], Iterator[Batch]]:
    """The start of the output's name, the original columns, and their rows."""
    params = params_of(job)
    if params.sources is not None:
        upload, sources, columns = uploads.of(job), params.sources, version.model.columns
        layout = column_matching.fitted(upload, columns, tabular.Choices.from_json(params.choices), sources)
        rows = file_batches(upload, layout, columns, sources)
        return PurePath(upload.name).stem, column_matching.as_written(layout), rows
    if job.dataset is None:
        raise Refusal("The dataset has been deleted.")
    originals = [*job.dataset.shown_columns.values(), Column(job.dataset.label_column, "category")]
    return job.dataset.name, originals, example_batches(job.dataset, params.with_labelled)


def file_batches(
    upload: Upload, layout: tabular.Layout, columns: Sequence[Column], sources: Sources
) -> Iterator[Batch]:
    fed = {
        index: Column(source, each.kind)
        for index, each in enumerate(columns)
        if (source := sources.get(each.name))
    }
    wanted = replace(layout, columns=tuple(fed.values()))
    batch, characters = Batch(), 0
    with uploads.local_path(upload) as path:
        for part in tabular.read(path, wanted, cleaning.for_files(), lenient=True):
            lines, cells, _, originals = zip(*part.rows, strict=True)
            problems = [part.problems.get(line) for line in lines]
            batch.originals += originals
            batch.cells += _spread(cells, list(fed), len(columns))
            batch.problems += _with_blanks(problems, cells, wanted.columns)
            batch.progress = part.progress
            characters += _size(originals)
            if len(batch.originals) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
                yield batch
                batch, characters = Batch(), 0
    if batch.originals:
        yield batch


def _size(rows: Sequence[Cells]) -> int:
    """In characters, with an allowance for what Python spends on each cell."""
    return sum(map(len, filter(None, chain.from_iterable(rows)))) + 50 * len(rows) * len(rows[0])


def _spread(rows: Sequence[Cells], places: list[int], width: int) -> Iterable[Cells]:
    """Rows of `width` cells, blank but for these places."""
    if len(places) == width:
        return rows
    filled = dict(zip(places, zip(*rows, strict=True), strict=True))
    return zip(*(filled.get(place) or [None] * len(rows) for place in range(width)), strict=True)


def _with_blanks(
    problems: list[str | None], rows: Sequence[Cells], columns: Sequence[Column]
) -> list[str | None]:
    return [
        problem or (_blanks(cells, columns) if None in cells else None)
        for problem, cells in zip(problems, rows, strict=True)
    ]


def _blanks(cells: Cells, columns: Sequence[Column]) -> str | None:
    names = [each.name for each, cell in zip(columns, cells, strict=False) if not cell and each.is_feature]
    return f"blank: {', '.join(names)}" if names else None


def example_batches(dataset: Dataset, with_labelled: bool) -> Iterator[Batch]:
    """A version's columns are its dataset's first ones, in the same order."""
    examples = revisions.snapshot(dataset)
    examples = examples if with_labelled else examples.filter(label=None)
    columns = dataset.columns
    shown = list(dataset.shown_columns)
    for numbers in batches.ranges(dataset.last_number, min(batches.capacity(examples) // 8 + 1, BATCH_ROWS)):
        batch = Batch(progress=(numbers.stop - 1) / dataset.last_number)
        stored = batches.within(examples, numbers).order_by("number").values_list("cells_json", "label")
        for cells_json, label in stored:
            cells = (json.loads(cells_json) + [None] * len(columns))[: len(columns)]
            batch.originals.append([*cells_at(shown, cells), label])
            batch.cells.append(None if label else cells)
            batch.problems.append(None if label else _blanks(cells, columns))
        yield batch


def predict(version: Version, batch: Batch, threshold: float, tally: Counter[str]) -> list[Cells]:
    """The batch's rows with the added columns. `tally` gains each status, and the rows `flagged`."""
    table = bayes.Table.from_rows(
        version.model.columns, [cells for cells in batch.cells if cells is not None]
    )
    found = bayes.predict(version.model, table, classifying.words_for(version, table), threshold, REASONS)
    tally.update(dict(found["status"].value_counts().rows()), flagged=sum(map(bool, batch.problems)))
    answers = found.select("label", pl.col("probability").cast(pl.String), "status", "reasons").iter_rows()
    return [
        (*original, *(next(answers) if cells is not None else [None] * 4), problem)
        for original, cells, problem in zip(batch.originals, batch.cells, batch.problems, strict=True)
    ]


def write(attempt: Attempt, stem: str, columns: Sequence[Column], rows: Iterable[Cells]) -> None:
    format = params_of(attempt.job).format
    with tempfile.TemporaryFile() as file:
        tabular.write(file, format, [*columns, *added_columns(columns)], rows)
        attempt.attach(file, f"{stem}-predictions.{format}")


def added_columns(originals: Sequence[Column]) -> list[Column]:
    """A name that the file has already taken gains a number: status_2."""
    taken = {key(column.name) for column in originals}

    def unused(name: str) -> str:
        names = [name, *(f"{name}_{number}" for number in range(2, len(taken) + 2))]
        return next(each for each in names if each not in taken)

    return [replace(column, name=unused(column.name)) for column in ADDED]


def finish(attempt: Attempt, tally: Counter[str]) -> None:
    job, flagged = attempt.job, tally["flagged"]
    statuses = {status: tally[status] for status in bayes.STATUSES if tally[status]}
    rows = sum(statuses.values())
    message = f"Classified {rows:,} row{'s' * (rows != 1)} with version {params_of(job).version}."
    if flagged:
        message += f" {flagged:,} had a blank or unreadable cell, which the last column names."
    with attempt.fenced():
        warnings = params_of(job).warnings
        attempt.finish(message, rows=rows, statuses=statuses, flagged=flagged, warnings=warnings)
        uploads.discard(Upload.objects.filter(pk=job.upload_id or 0))
