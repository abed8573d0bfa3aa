"""What a model makes of the unlabelled examples, and which of them it is least certain of.

A page ranks a window of them itself, so the queue needs no worker. A job then ranks them all.
"""

from collections.abc import Mapping, Sequence

import polars as pl
from django.db.models.functions import Length

from classifier import bayes
from classifier.bayes import several
from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Example, Job, Question, Ranking, User, Version, Worker
from classifier.models.datasets import ExampleQuerySet
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt
from classifier.services.data import batches, revisions
from classifier.services.data.questions import answers
from classifier.services.data.questions.questions import main_model
from classifier.services.serving import classifying

WINDOW = 500
WINDOW_CHARACTERS = 500_000
KEPT = 2_000
BATCH = 20_000


def models_of(questions: Sequence[Question]) -> list[Classifier]:
    """The models that can suggest answers to these questions, the most recently trained first."""
    models = Classifier.objects.ready().filter(question__in=questions, live__pruned=False)
    return list(models.select_related("question").order_by("-live"))


def advisers(questions: Sequence[Question], models: Sequence[Classifier]) -> dict[Question, Classifier]:
    """The model among these that suggests for each question that has one: its main model, if it can."""
    found = {}
    for question in questions:
        own = [model for model in models if model.question_id == question.pk]
        main = main_model(question) if len(own) > 1 else None
        if own:
            found[question] = next((model for model in own if model == main), own[0])
    return found


def ranker(advising: Mapping[Question, Classifier]) -> Classifier | None:
    """The model that says which examples are hard: that of the question with the most left to answer."""
    question = max(advising, key=lambda question: question.unanswered, default=None)
    return advising[question] if question else None


def question_of(version: Version) -> Question:
    """The question that a version answers."""
    return answers.learnt_by(version).question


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
    if question_of(version).unanswered <= WINDOW or not Worker.objects.alive().exists():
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
    question = question_of(version)
    waiting = revisions.snapshot(dataset).unanswered(question)
    least = pl.DataFrame(schema={"number": pl.Int64, "probability": pl.Float64})
    size = min(BATCH, batches.capacity(waiting))
    for table, done in batches.tables(waiting, version.model.columns, dataset.last_number, size):
        least = pl.concat([least, _confidences(version, table)]).bottom_k(KEPT, by=["probability", "number"])
        attempt.progress("Classifying the unlabelled examples", done)
    with attempt.fenced():
        _store_ranking(version, dataset, least)
        attempt.finish(f"Ranked {revisions.counted(question.unanswered, 'unlabelled example')}.")


JOB = kinds.JobKind(Job.Kind.SUGGEST, kinds.NoParams, run, read_only=True)


def _confidences(version: Version, table: bayes.Table) -> pl.DataFrame:
    words = classifying.words_for(version, table)
    if version.model.several:
        confidence = several.predict(version.model, table, words)["confidence"]
    else:
        confidence = bayes.predict(version.model, table, words)["probability"]
    return table.frame.select("number", probability=confidence.cast(pl.Float64).fill_nan(0).fill_null(0))


def _store_ranking(version: Version, dataset: Dataset, scores: pl.DataFrame) -> list[int]:
    numbers = scores.sort("probability", "number")["number"].to_list()
    Ranking.objects.update_or_create(
        version=version, defaults={"numbers": numbers, "dataset_size": dataset.size}
    )
    return numbers
