"""Released functions of the services, whose work has since been divided another way."""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

import polars as pl

from classifier import tabular
from classifier.columns import Cells
from classifier.models import Change, Dataset, Example, Stage, Team, Version
from classifier.models.datasets import ExampleQuerySet, cells_at
from classifier.services.background.attempts import Attempt
from classifier.services.data import batches, revisions
from classifier.services.files import import_rows
from classifier.services.files.skipped_rows import SkippedRows
from classifier.services.review import labelling
from classifier.services.serving import classifying, file_predictions, row_problems

LIVE = f"""
    SELECT model.threshold, live.id, live.created FROM classifier_classifier model
    LEFT JOIN classifier_version live ON live.id = model.live_id
    WHERE model.team_id = %s AND model.name = %s AND model.stage = '{Stage.READY}'
"""


def held_words(version: Version, created: datetime) -> pl.DataFrame:
    """All of a version's word counts."""
    return classifying.read_words(version)


def first_among(examples: ExampleQuerySet, numbers: Sequence[int]) -> Example | None:
    """The example whose number comes first in `numbers`."""
    return labelling._first_among(examples, numbers)


def with_free_slug(name: str, stem: str) -> Team:
    """Make a team whose slug is `stem`, with a number after it if that is taken."""
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    slugs = itertools.chain([stem], numbered)
    attempts = (Team.objects.ready().get_or_create(slug=slug, defaults={"name": name}) for slug in slugs)
    return next(team for team, made in attempts if made)


def write_rows(
    attempt: Attempt,
    change: Change,
    layout: tabular.Layout,
    arrange: Callable[[Cells], str],
    skipped: SkippedRows,
) -> tuple[revisions.Tally, Sequence[str]]:
    """Store the rows of the job's file under the change."""
    skips = attempt.job.params["skip_bad_rows"]
    return import_rows.write_arranged(attempt, change, layout, arrange, skipped if skips else None)


def example_batches(dataset: Dataset, with_labelled: bool) -> Iterator[file_predictions.Batch]:
    """A dataset's examples with all of its columns. Only the unlabelled ones ask for a prediction."""
    examples = revisions.snapshot(dataset)
    if not with_labelled:
        examples = examples.filter(label=None)
    columns = dataset.columns
    size = min(batches.capacity(examples), file_predictions.BATCH_ROWS)
    for numbers in batches.ranges(dataset.last_number, size):
        batch = file_predictions.Batch(progress=(numbers.stop - 1) / dataset.last_number)
        stored = batches.within(examples, numbers).order_by("number")
        for cells_json, label in stored.values_list("cells_json", "label"):
            cells = cells_at(range(len(columns)), json.loads(cells_json))
            batch.originals.append([*cells, label])
            if label:
                batch.ask(None, None)
            else:
                batch.ask(cells, row_problems.blanks(cells, columns))
        yield batch
