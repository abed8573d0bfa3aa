"""Classifying a whole file, or a dataset's unlabelled examples, a batch at a time.

`read` gives the batches, `predict` answers one batch, and `write` stores the output.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import PurePath
from typing import Any

import polars as pl
from django.template.defaultfilters import pluralize

from classifier import bayes, tabular
from classifier.bayes import familiarity
from classifier.bayes.table import feature_columns
from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Job, Upload, User, Version
from classifier.services import cleaning, uploads
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt
from classifier.services.data import batches, revisions
from classifier.services.files import column_matching, exports
from classifier.services.files.column_matching import Sources
from classifier.services.serving import classifying, row_problems
from classifier.tabular import own_cells, workbook_copy
from classifier.tabular.guess.predictions import ADDED
from classifier.tabular.names import key

REASONS = 3
UNFAMILIAR = "the text is unlike the training examples"
BATCH_ROWS = 40_000
BATCH_CHARACTERS = 12_000_000
_CELL_OVERHEAD = 50  # what Python spends on a cell, in characters
_BATCH_DIVISOR = 8  # a batch of examples is this many times smaller than one for training

# The label, probability, status and reasons of a row that is not classified.
_NOT_ASKED = (None, None, None, None)
_NOTHING_TO_READ = (None, None, "no_evidence", None)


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
    in_place: bool = False  # the output is the uploaded workbook, with more columns
    separator: str = ","
    decimal: str = "."


@dataclass
class Batch:
    """`originals` come back as they are. `cells` follow the model's columns; None asks for no prediction."""

    originals: list[Cells] = field(default_factory=list)
    cells: list[Cells | None] = field(default_factory=list)
    problems: list[str | None] = field(default_factory=list)
    progress: float = 0.0

    def ask(self, cells: Cells | None, problem: str | None) -> None:
        """Add one row's input to the batch, with any problem that it has."""
        self.cells.append(cells)
        self.problems.append(problem)


def start(
    classifier: Classifier,
    upload: Upload,
    *,
    choices: tabular.Choices,
    sources: Sources,
    format: str,
    user: User | None,
    send: bool = True,
    before_writing: Callable[[], None] = lambda: None,
) -> Job:
    """Starts a job that classifies an uploaded file.

    `sources` corrects the guess of which column is which.
    """
    version = classifying.live_version(classifier)
    layout = column_matching.inspect(upload, version, choices)
    sources = column_matching.resolve(version, layout, sources)
    before_writing()
    if upload.jobs.active().exists():
        raise Refusal(f"A job is already reading {upload}.")
    in_place = layout.format == format == "xlsx"
    warnings = list(layout.warnings)
    if in_place and not layout.header:
        names = ", ".join(column.name for column in ADDED)
        warnings.append(f"The sheet has no header, so the added columns have none. They are {names}.")
    separator, decimal = tabular.marks_like(layout, format)
    params = replace(
        _live_params(classifier, format),
        choices=choices.to_json(),
        sources=dict(sources),
        warnings=warnings,
        in_place=in_place,
        separator=separator,
        decimal=decimal,
    )
    return _start(classifier, upload.name, user, params, upload=upload, send=send)


def start_on_dataset(classifier: Classifier, *, with_labelled: bool, format: str, user: User | None) -> Job:
    """Starts a job that classifies the unlabelled examples of the model's dataset."""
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
    """Classifies the batches in this worker, writes the output and finishes the job."""
    job = attempt.job
    tally: Counter[str] = Counter()

    def rows() -> Iterator[Cells]:
        for batch in source:
            yield from predict(version, batch, params_of(job).threshold, tally)
            attempt.progress("Classifying", batch.progress)

    write(attempt, stem, columns, rows())
    finish(attempt, tally)


def version_of(job: Job) -> Version:
    """The version that the job was started with, if it can still classify."""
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
        upload = uploads.upload_for(job)
        layout = _layout(upload, params, version)
        rows = _file_batches(upload, layout, version.model.columns, params.sources)
        return PurePath(upload.name).stem, column_matching.as_written(layout), rows
    if job.dataset is None:
        raise Refusal("The dataset has been deleted.")
    originals = exports.file_columns(job.dataset)
    return (
        job.dataset.name,
        originals,
        _example_batches(job.dataset, version, params.with_labelled, params.format),
    )


def _layout(upload: Upload, params: Params, version: Version) -> tabular.Layout:
    choices = tabular.Choices.from_json(params.choices)
    return column_matching.fitted(upload, version, choices, params.sources or {})


def _file_batches(
    upload: Upload, layout: tabular.Layout, columns: Sequence[Column], sources: Sources
) -> Iterator[Batch]:
    fed = {
        index: Column(source, each.kind)
        for index, each in enumerate(columns)
        if (source := sources.get(each.name))
    }
    wanted = replace(layout, columns=tuple(fed.values()))
    batch = Batch()
    characters = 0
    with uploads.local_path(upload) as path:
        parts = tabular.read(path, wanted, cleaning.for_files(), lenient=True, blank_rows=True, brief=True)
        for part in parts:
            lines, cells, _, originals = zip(*part.rows, strict=True)
            batch.originals += own_cells.typed(originals, layout)
            spread = _spread(cells, list(fed), len(columns))
            for line, original, read, asked in zip(lines, originals, cells, spread, strict=True):
                problem = part.problems.get(line)
                if not problem and not any(original):
                    batch.ask(None, None)
                elif not problem and None in read:
                    batch.ask(asked, row_problems.blanks(read, wanted.columns))
                else:
                    batch.ask(asked, problem)
            batch.progress = part.progress
            characters += _size(originals)
            if len(batch.originals) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
                yield batch
                batch = Batch()
                characters = 0
    if batch.originals:
        yield batch


def _size(rows: Sequence[Cells]) -> int:
    """In characters, with an allowance for what Python spends on each cell."""
    return sum(map(len, filter(None, chain.from_iterable(rows)))) + _CELL_OVERHEAD * len(rows) * len(rows[0])


def _spread(rows: Sequence[Cells], places: list[int], width: int) -> Iterable[Cells]:
    """Rows of `width` cells, blank but for these places."""
    if len(places) == width:
        return rows
    filled = dict(zip(places, zip(*rows, strict=True), strict=True))
    return zip(*(filled.get(place) or [None] * len(rows) for place in range(width)), strict=True)


def _example_batches(dataset: Dataset, version: Version, with_labelled: bool, format: str) -> Iterator[Batch]:
    """A version's columns are its dataset's first ones, in the same order."""
    examples = revisions.snapshot(dataset)
    examples = examples if with_labelled else examples.filter(label=None)
    columns = dataset.columns
    cells_for_file = exports.cells_reader(dataset, spelled_for=format)
    read = set(feature_columns(version.model.columns))
    as_read = [Column(now.name, then.kind) for now, then in zip(columns, version.model.columns, strict=False)]
    size = min(batches.capacity(examples) // _BATCH_DIVISOR + 1, BATCH_ROWS)
    for numbers in batches.ranges(dataset.last_number, size):
        batch = Batch(progress=(numbers.stop - 1) / dataset.last_number)
        stored = batches.within(examples, numbers).order_by("number")
        for cells_json, written_json, label in stored.values_list("cells_json", "written_json", "label"):
            cells = (json.loads(cells_json) + [None] * len(columns))[: len(columns)]
            batch.originals.append([*cells_for_file(cells_json, written_json), label])
            if label:
                batch.ask(None, None)
            else:
                asked = [cell if place in read else None for place, cell in enumerate(cells)]
                batch.ask(asked, row_problems.blanks(cells, as_read))
        yield batch


def predict(version: Version, batch: Batch, threshold: float, tally: Counter[str]) -> list[Cells]:
    """The batch's rows with the added columns. `tally` gains each status, `flagged` and `unfamiliar`."""
    table = bayes.Table.from_rows(
        version.model.columns, [cells for cells in batch.cells if cells and any(cells)]
    )
    words = classifying.words_for(version, table)
    found = bayes.predict(version.model, table, words, threshold, REASONS, familiar=True)
    unfamiliar = set((~found["familiar"]).arg_true())
    tally["unfamiliar"] += len(unfamiliar)
    answers = enumerate(
        found.select("label", pl.col("probability").cast(pl.String), "status", "reasons").rows()
    )
    unknown = row_problems.unknown_values(version.model, table, words)
    tally.update(dict(found["status"].value_counts().rows()))
    rows: list[Cells] = []
    for original, cells, problem in zip(batch.originals, batch.cells, batch.problems, strict=True):
        answer: Cells
        remark = None
        if cells is None:
            answer = _NOT_ASKED
        elif not any(cells):
            answer = _NOTHING_TO_READ
            tally["no_evidence"] += 1
        else:
            place, answer = next(answers)
            if place in unknown:
                problem = "; ".join(filter(None, [problem, unknown[place]]))
            if place in unfamiliar:
                remark = UNFAMILIAR
        if problem:
            tally["flagged"] += 1
        if remark:
            problem = "; ".join(filter(None, [problem, remark]))
        rows.append((*original, *answer, problem))
    return rows


def write(attempt: Attempt, stem: str, columns: Sequence[Column], rows: Iterable[Cells]) -> None:
    """Attaches the output to the job: the uploaded workbook with more columns, or else a new file."""
    job = attempt.job
    params = params_of(job)
    added = _added_columns(columns)
    with tempfile.TemporaryFile() as file:
        if params.in_place:
            upload = uploads.upload_for(job)
            layout = _layout(upload, params, version_of(job))
            answers = (row[len(columns) :] for row in rows)
            with uploads.local_path(upload) as path:
                workbook_copy.write(file, path, layout, added, answers, cleaning.for_files())
        else:
            whole = [*columns, *added]
            tabular.write(
                file, params.format, whole, rows, separator=params.separator, decimal=params.decimal
            )
        attempt.attach(file, f"{stem}-predictions.{params.format}")


def _added_columns(originals: Sequence[Column]) -> list[Column]:
    """A name that the file has already taken gains a number: status_2."""
    taken = {key(column.name) for column in originals}

    def unused(name: str) -> str:
        numbered = (f"{name}_{number}" for number in count(2))
        return next(each for each in chain([name], numbered) if each not in taken)

    return [replace(column, name=unused(column.name)) for column in ADDED]


def finish(attempt: Attempt, tally: Counter[str]) -> None:
    """Records what was classified, and discards the uploaded file."""
    job = attempt.job
    params = params_of(job)
    flagged = tally["flagged"]
    statuses = {status: tally[status] for status in bayes.STATUSES if tally[status]}
    rows = sum(statuses.values())
    message = f"Classified {rows:,} row{pluralize(rows)} with version {params.version}."
    if flagged:
        message += f" {flagged:,} had a blank, unreadable or unknown cell, which the last column names."
    unfamiliar = tally["unfamiliar"]
    if unfamiliar:
        message += f" The last column marks {unfamiliar:,} as unlike the training examples."
    if familiarity.are_many(unfamiliar, rows):
        message += " If they fit none of the labels, add some as examples of a label such as Other or Spam."
    with attempt.fenced():
        attempt.finish(message, rows=rows, statuses=statuses, flagged=flagged, warnings=params.warnings)
        uploads.discard(Upload.objects.filter(pk=job.upload_id or 0))
