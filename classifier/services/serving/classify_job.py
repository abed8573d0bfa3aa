"""The job that classifies a whole file. A large one is read by one worker and classified by many."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain

from django.conf import settings
from pydantic_core import from_json, to_json

from classifier.columns import Cells, Column
from classifier.models import Job
from classifier.services.background import kinds, shards
from classifier.services.background.attempts import Attempt
from classifier.services.serving import file_predictions
from classifier.services.serving.file_predictions import Batch
from classifier.tabular import own_cells

READING = "Reading the rows"
_FEWEST_SHARDS = 2


def run(attempt: Attempt) -> None:
    """Classifies the rows here, or splits them into shards, or joins the shards that have finished."""
    job = attempt.job
    if shards.are_done(job):
        return join(attempt)
    version = file_predictions.version_of(job)
    attempt.progress(READING)
    stem, columns, source = file_predictions.read(job, version)
    if shards.are_possible(attempt) and (first := next(source, None)):
        source = chain([first], source)
        if _is_start_of_many(first):
            return split(attempt, stem, columns, source)
    return file_predictions.run(attempt, version, stem, columns, source)


def _is_start_of_many(first: Batch) -> bool:
    expected_rows = len(first.cells) / (first.progress or 1)
    return expected_rows > _FEWEST_SHARDS * settings.SHARD_EXAMPLES


def split(attempt: Attempt, stem: str, columns: Sequence[Column], source: Iterable[Batch]) -> None:
    """Stores each batch, and starts a shard for it.

    A shard is one of the batches that a single worker would take, so even the last digits agree.
    """
    job = attempt.job
    pieces: list[dict[str, str]] = []
    for number, batch in enumerate(source):
        attempt.progress(READING, batch.progress)
        originals = list(map(own_cells.to_json, batch.originals))
        shards.store(job, f"rows-{number}", to_json([originals, batch.cells, batch.problems]))
        pieces.append({"rows": f"rows-{number}"})
    shards.store(job, "heading", to_json([stem, [asdict(column) for column in columns]]))
    shards.split(attempt, "Classifying", pieces)


def classify(attempt: Attempt, parent: Job) -> bytes:
    """Classifies one shard, and gives its rows and their tally as JSON."""
    attempt.progress("Classifying")
    batch = Batch(*from_json(shards.load(parent, attempt.job.params["rows"])))
    tally: Counter[str] = Counter()
    version = file_predictions.version_of(parent)
    rows = file_predictions.predict(version, batch, JOB.params_of(parent).threshold, tally)
    return to_json([rows, tally])


def join(attempt: Attempt) -> None:
    """Writes the finished shards' rows as one file."""
    stem, columns = from_json(shards.load(attempt.job, "heading"))
    tally: Counter[str] = Counter()

    def rows() -> Iterator[Cells]:
        for answered, counted in map(from_json, shards.results(attempt, "Writing the file")):
            tally.update(counted)
            yield from map(own_cells.from_json, answered)

    originals = [Column(**column) for column in columns]
    file_predictions.write(attempt, stem, originals, rows())
    file_predictions.finish(attempt, tally)


JOB = kinds.JobKind(Job.Kind.CLASSIFY, file_predictions.Params, run, read_only=True, shard_handler=classify)
