"""Writing a dataset to a file, as it stood at one revision, a bounded stretch at a time."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, cast

from classifier import tabular
from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.models import Dataset, Job, User
from classifier.models.datasets import ExampleQuerySet, cells_at
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt, Watcher
from classifier.services.data import batches, revisions
from classifier.tabular.writing import SHEET_ROWS

FORMATS = {"csv": "CSV", "xlsx": "XLSX", "jsonl": "JSON Lines"}
BATCH = 10_000


@dataclass(frozen=True)
class Params:
    format: str


def start(dataset: Dataset, format: str, *, user: User | None) -> Job:
    """Starts a job that writes the dataset to a file."""
    require_room(dataset, format)
    return JOB.start(
        Params(format),
        team=dataset.team,
        user=user,
        title=f"Export {dataset} as {FORMATS[format]}",
        dataset=dataset,
    )


def require_room(dataset: Dataset, format: str) -> None:
    """Refuses a dataset that the format cannot hold.

    The writer would find this out too, but only after a million rows.
    """
    if format == "xlsx" and dataset.size >= SHEET_ROWS:
        raise Refusal(f"An XLSX sheet holds at most {SHEET_ROWS - 1:,} examples. Choose CSV instead.")


def run(attempt: Attempt) -> None:
    """The job: writes the file, and attaches it for downloading."""
    dataset = attempt.job.dataset
    format = JOB.params_of(attempt.job).format
    if dataset is None:
        raise Refusal("The dataset has been deleted.")
    with tempfile.TemporaryFile() as file:
        write(dataset, format, cast(BinaryIO, file), attempt.progress)
        attempt.attach(file, f"{dataset}.{format}")
    with attempt.fenced():
        attempt.finish(summary(dataset), examples=dataset.size, revision=dataset.revision)


JOB = kinds.JobKind(Job.Kind.EXPORT, Params, run, read_only=True)


def summary(dataset: Dataset) -> str:
    """Give the sentence that reports a finished export."""
    return f"Exported {revisions.counted(dataset.size)}."


def write(dataset: Dataset, format: str, file: BinaryIO, watcher: Watcher | None = None) -> None:
    """Writes every example, with its label last.

    Afterwards, `dataset` describes the revision that was written.
    """
    examples = revisions.snapshot(dataset)
    require_room(dataset, format)
    columns = [*dataset.shown_columns.values(), Column(dataset.label_column, "category")]
    tabular.write(file, format, columns, rows(dataset, examples, watcher))


def rows(dataset: Dataset, examples: ExampleQuerySet, watcher: Watcher | None) -> Iterator[Cells]:
    """Each example's cells and label, in order."""
    places = list(dataset.shown_columns)
    written = 0
    for numbers in batches.ranges(dataset.last_number, min(BATCH, batches.capacity(examples))):
        if watcher:
            watcher("Writing the examples", written / max(dataset.size, 1))
        stretch = batches.within(examples, numbers).order_by("number")
        for cells_json, label in stretch.values_list("cells_json", "label"):
            yield [*cells_at(places, json.loads(cells_json)), label]
            written += 1
    if written != dataset.size:
        raise Refusal(f"The dataset “{dataset}” was deleted during the export.")
