"""What a model makes of the unlabelled examples, and which of them it is least certain of.

A page ranks a window of them itself, so the queue needs no worker. A job then ranks them all.
"""

import polars as pl
from django.db.models import QuerySet
from django.db.models.functions import Length

from classifier import bayes
from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Example, Job, Ranking, User, Version, Worker
from classifier.models.datasets import ExampleQuerySet
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt
from classifier.services.data import batches, revisions
from classifier.services.serving import classifying

WINDOW = 500
WINDOW_CHARACTERS = 500_000
KEPT = 2_000
BATCH = 20_000


def models_of(dataset: Dataset) -> QuerySet[Classifier]:
    """The models that can suggest, the most recently trained first."""
    return dataset.classifiers.ready().filter(live__pruned=False).order_by("-live")


def ranked(version: Version, dataset: Dataset, *, user: User | None) -> list[int]:
    """The stored order, least certain first. It is empty if ranking a window afresh would be better."""
    ranking = Ranking.objects.filter(version=version).first()
    if ranking is None or (ranking.dataset_size != dataset.size and not start(version, dataset, user=user)):
        return []
    return ranking.numbers


def prepare(version: Version, dataset: Dataset, *, user: User | None) -> Job | None:
    """The job that ranks the examples for a version, if it has no order yet and that takes a job."""
    if Ranking.objects.filter(version=version).exists():
        return None
    return start(version, dataset, user=user)


def rank_window(
    version: Version, dataset: Dataset, waiting: ExampleQuerySet, *, user: User | None
) -> list[int]:
    """Rank the first few waiting examples now, and start a job for the rest."""
    lengths = waiting.values_list("number", Length("cells_json"))[:WINDOW]
    numbers = []
    characters = 0
    for number, length in lengths:
        if characters < WINDOW_CHARACTERS:
            numbers.append(number)
            characters += length
    if not numbers:
        return []
    table = batches.table(Example.objects.live(dataset).filter(number__in=numbers), version.model.columns)
    order = _store_ranking(version, dataset, _confidences(version, table))
    start(version, dataset, user=user)
    return order


def start(version: Version, dataset: Dataset, *, user: User | None) -> Job | None:
    """Queue a ranking of all the unlabelled examples, if they are more than a window and a worker runs."""
    if dataset.unlabelled <= WINDOW or not Worker.objects.alive().exists():
        return None
    model = version.classifier
    return JOB.start(
        kinds.NoParams(),
        key=f"model {model.pk}",
        team=dataset.team,
        user=user,
        title=f"Find the examples that {model} is least certain of",
        dataset=dataset,
        classifier=model,
    )


def run(attempt: Attempt) -> None:
    """Store the order of the unlabelled examples that the live version is least certain of."""
    dataset = attempt.job.dataset
    model = attempt.job.classifier
    if dataset is None or model is None:
        raise Refusal("The model has been deleted.")
    version = classifying.live_version(model)
    waiting = revisions.snapshot(dataset).filter(label=None)
    least = pl.DataFrame(schema={"number": pl.Int64, "probability": pl.Float64})
    size = min(BATCH, batches.capacity(waiting))
    for table, done in batches.tables(waiting, version.model.columns, dataset.last_number, size):
        least = pl.concat([least, _confidences(version, table)]).bottom_k(KEPT, by=["probability", "number"])
        attempt.progress("Classifying the unlabelled examples", done)
    with attempt.fenced():
        _store_ranking(version, dataset, least)
        attempt.finish(f"Ranked {revisions.counted(dataset.unlabelled, 'unlabelled example')}.")


JOB = kinds.JobKind(Job.Kind.SUGGEST, kinds.NoParams, run, read_only=True)


def _confidences(version: Version, table: bayes.Table) -> pl.DataFrame:
    answers = bayes.predict(version.model, table, classifying.words_for(version, table))
    return answers.select(table.frame["number"], pl.col("probability").fill_nan(0).fill_null(0))


def _store_ranking(version: Version, dataset: Dataset, scores: pl.DataFrame) -> list[int]:
    numbers = scores.sort("probability", "number")["number"].to_list()
    Ranking.objects.update_or_create(
        version=version, defaults={"numbers": numbers, "dataset_size": dataset.size}
    )
    return numbers
