"""Finding copies: examples whose features are the same, but for the case and spacing of their texts."""

from dataclasses import replace
from typing import Any

import polars as pl

from classifier import bayes
from classifier.errors import Refusal
from classifier.models import Change, Dataset, Example, Job, User
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt, Watcher
from classifier.services.data import batches, revisions

AT_ONCE = 20_000
DELETED_AT_ONCE = 5_000
GROUPS = 500
MEMBERS = 20
SCHEMA = pl.Schema({"number": pl.Int64, "label": pl.String, "high": pl.UInt64, "low": pl.UInt64})
KEY = ("high", "low")
IS_EXTRA = ~pl.struct(*KEY, "label").is_first_distinct()


def start(dataset: Dataset, *, user: User | None) -> Job:
    """Queue a search for copies, unless one is under way."""
    return JOB.start(
        kinds.NoParams(),
        key=f"dataset {dataset.pk}",
        team=dataset.team,
        user=user,
        title=f"Find duplicates in {dataset}",
        dataset=dataset,
    )


def run(attempt: Attempt) -> None:
    """Search for copies, and keep the report as the job's result."""
    if attempt.job.dataset is None:
        raise Refusal("The dataset has been deleted.")
    found = report(attempt.job.dataset, attempt.progress)
    with attempt.fenced():
        attempt.finish(f"Found {revisions.counted(found['groups'], 'group')} of copies.", **found)


JOB = kinds.JobKind(Job.Kind.DUPLICATES, kinds.NoParams, run, read_only=True)


def latest(dataset: Dataset) -> dict[str, Any] | None:
    """The report on a dataset's copies: a fresh one if it is small, and otherwise its last job's, if any."""
    if dataset.size <= AT_ONCE:
        return report(dataset)
    done = dataset.jobs.filter(kind=Job.Kind.DUPLICATES, state=Job.State.DONE)
    return done.order_by("-pk").values_list("result", flat=True).first()


def report(dataset: Dataset, watcher: Watcher | None = None) -> dict[str, Any]:
    """Count the groups of copies, and list the first ones, beginning with those whose labels disagree."""
    found = copies(dataset, watcher)
    groups = found.group_by(KEY, maintain_order=True).agg(
        numbers=pl.col("number").sort_by(~pl.col("label").is_first_distinct(), "number").head(MEMBERS),
        size=pl.len(),
        disagrees=pl.col("label").drop_nulls().n_unique() > 1,
    )
    listed = groups.sort("disagrees", descending=True, maintain_order=True).head(GROUPS)
    return {
        "revision": dataset.revision,
        "groups": len(groups),
        "disagreeing": int(groups["disagrees"].sum()),
        "extra": len(found.filter(IS_EXTRA)),
        "listed": listed.select("numbers", "size").to_dicts(),
    }


def copies(dataset: Dataset, watcher: Watcher | None = None) -> pl.DataFrame:
    """The examples that have a copy, in order. Only a 128-bit hash of each is held."""
    examples = revisions.snapshot(dataset)
    columns = dataset.columns
    if not any(column.is_feature for column in columns):
        shown = dataset.shown_columns
        columns = tuple(
            replace(column, kind="category") if place in shown else column
            for place, column in enumerate(columns)
        )
    frames = [pl.DataFrame(schema=SCHEMA)]
    size = min(AT_ONCE, batches.capacity(examples))
    for table, done in batches.tables(examples, columns, dataset.last_number, size):
        frames.append(_hash_rows(table))
        if watcher:
            watcher("Comparing the examples", done)
    return pl.concat(frames).filter(pl.struct(KEY).is_duplicated())


def _hash_rows(table: bayes.Table) -> pl.DataFrame:
    texts = pl.col([str(index) for index, column in enumerate(table.columns) if column.is_text])
    compared = [str(index) for index, column in enumerate(table.columns) if column.is_feature]
    features = table.frame.select(compared).with_columns(
        texts.str.to_lowercase().str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()
    )
    return table.frame.select("number", "label", high=features.hash_rows(1), low=features.hash_rows(2))


def delete_extra(dataset: Dataset, *, user: User | None) -> Change:
    """Delete all but the first of the copies that share a label. A group that changes meanwhile stays."""
    found = copies(dataset)
    rows = Example.objects.filter(dataset=dataset, retired__gt=dataset.revision)
    with revisions.change(dataset, Change.Kind.DELETE, "", user=user) as change:
        touched = found.filter(pl.col("number").is_in(list(rows.values_list("number", flat=True))))
        extra = found.filter(IS_EXTRA).join(touched, on=KEY, how="anti")
        if extra.is_empty():
            raise Refusal("There are no extra copies to delete.")
        for chunk in extra.iter_slices(DELETED_AT_ONCE):
            doomed = Example.objects.live(dataset).filter(number__in=chunk["number"].to_list())
            doomed.update(retired=change.revision)
        change.summary = f"Deleted {revisions.counted(len(extra), 'duplicate')}"
    return change
