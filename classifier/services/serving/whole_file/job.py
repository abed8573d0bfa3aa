"""The job that classifies a whole file. A large one is read by one worker and classified by many."""

from collections.abc import Iterable, Iterator
from itertools import chain

from django.conf import settings
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from classifier.columns import Cells
from classifier.models import Job, Version
from classifier.services.background import kinds, shards
from classifier.services.background.attempts import Attempt
from classifier.services.serving.whole_file import every_question, one_label, reading, totals, writing
from classifier.services.serving.whole_file.params import Params, version_of
from classifier.services.serving.whole_file.plans import Plan
from classifier.services.serving.whole_file.reading import Batch, Given
from classifier.services.serving.whole_file.totals import Totals
from classifier.tabular import own_cells

READING = "Reading the rows"
_FEWEST_SHARDS = 2
_PLAN = TypeAdapter(Plan)
_TOTALS = TypeAdapter(Totals)


def run(attempt: Attempt) -> None:
    """Classifies the rows here, or splits them into shards, or joins the shards that have finished."""
    job = attempt.job
    if shards.are_done(job):
        return join(attempt)
    version = version_of(job)
    attempt.progress(READING)
    plan, source = reading.read(job, version)
    if shards.are_possible(attempt) and (first := next(source, None)):
        source = chain([first], source)
        if _is_start_of_many(first):
            return split(attempt, plan, source)
    return _run_here(attempt, version, plan, source)


def _is_start_of_many(first: Batch) -> bool:
    expected_rows = len(first.cells) / (first.progress or 1)
    return expected_rows > _FEWEST_SHARDS * settings.SHARD_EXAMPLES


def _run_here(attempt: Attempt, version: Version, plan: Plan, source: Iterable[Batch]) -> None:
    counted = totals.empty(plan.parts)

    def rows() -> Iterator[Cells]:
        for batch in source:
            yield from _predict(attempt.job, version, plan, batch, counted)
            attempt.progress("Classifying", batch.progress)

    writing.write(attempt, plan, rows(), counted)


def _predict(job: Job, version: Version, plan: Plan, batch: Batch, counted: Totals) -> list[Cells]:
    params = JOB.params_of(job)
    if plan.parts:
        return every_question.predict(plan.parts, batch, params.format, counted)
    return one_label.predict(version, batch, params.threshold, counted.rows)


def split(attempt: Attempt, plan: Plan, source: Iterable[Batch]) -> None:
    """Stores each batch, and starts a shard for it.

    A shard is one of the batches that a single worker would take, so even the last digits agree.
    """
    job = attempt.job
    pieces: list[dict[str, str]] = []
    for number, batch in enumerate(source):
        attempt.progress(READING, batch.progress)
        originals = list(map(own_cells.to_json, batch.originals))
        shards.store(job, f"rows-{number}", to_json([originals, batch.cells, batch.problems, batch.given]))
        pieces.append({"rows": f"rows-{number}"})
    shards.store(job, "heading", _PLAN.dump_json(plan))
    shards.split(attempt, "Classifying", pieces)


def classify(attempt: Attempt, parent: Job) -> bytes:
    """Classifies one shard, and gives its rows and their totals as JSON."""
    attempt.progress("Classifying")
    plan = _stored_plan(parent)
    originals, cells, problems, given = from_json(shards.load(parent, attempt.job.params["rows"]))
    batch = Batch(originals, cells, problems, [[Given(*answer) for answer in row] for row in given])
    counted = totals.empty(plan.parts)
    rows = _predict(parent, version_of(parent), plan, batch, counted)
    if plan.parts:
        rows = list(map(own_cells.to_json, rows))  # a list of labels has a type to keep
    return to_json([rows, *counted])


def join(attempt: Attempt) -> None:
    """Writes the finished shards' rows as one file."""
    plan = _stored_plan(attempt.job)
    counted = totals.empty(plan.parts)

    def rows() -> Iterator[Cells]:
        for answered, *more in map(from_json, shards.results(attempt, "Writing the file")):
            counted.add(_TOTALS.validate_python(more))
            yield from map(own_cells.from_json, answered)

    writing.write(attempt, plan, rows(), counted)


def _stored_plan(job: Job) -> Plan:
    return _PLAN.validate_json(shards.load(job, "heading"))


JOB = kinds.JobKind(Job.Kind.CLASSIFY, Params, run, read_only=True, shard_handler=classify)
