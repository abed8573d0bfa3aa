"""Making many predictions their examples' answers, as one change.

They are marked with `Origin.PREDICTED`, so no model learns from them or is tested on them.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from classifier.errors import Conflict
from classifier.models import Change, Dataset, Example, Origin, Prediction, Question, User
from classifier.models.datasets import ExampleQuerySet
from classifier.models.questions import decode_keys
from classifier.services.background import kinds
from classifier.services.background.attempts import Attempt
from classifier.services.data import drafts, large_changes, revisions
from classifier.services.data.bulk_changes import Matching
from classifier.services.data.drafts import Batch, Draft
from classifier.services.data.questions import answering, answers, questions
from classifier.services.data.questions.predicted import Predicted
from classifier.services.data.searching import Search
from classifier.services.predictions import stored
from classifier.services.review import random_draws

MOST_LEFT_FOR_CHECKS = 100
STEP = "Accepting the predictions"


@dataclass(frozen=True)
class _Accept(large_changes.Request):
    question: int

    def title(self, dataset: Dataset) -> str:
        return f"Accept predictions in {dataset}"

    def apply(self, dataset: Dataset, user: User | None, attempt: Attempt | None) -> Change:
        question = questions.with_key(dataset, self.question)
        with drafts.write(dataset, Change.Kind.RELABEL, user=user, attempt=attempt) as draft:
            answering.require_asked(dataset, [question])
            size = self.write(draft, question)
            if not size:
                raise Conflict("Nothing was accepted: those examples have been labelled, edited or deleted.")
            change = draft.change
            change.question = question
            change.details = {"predicted": True}
            change.summary = f"Accepted {revisions.counted(size, 'prediction')}"
            if len(dataset.shown_questions) > 1:
                change.summary += f" ({question})"
        return change

    @abstractmethod
    def write(self, draft: Draft, question: Question) -> int:
        """Answer the examples, and say how many there were."""


@dataclass(frozen=True)
class AcceptTicked(_Accept):
    """`shown` has the labels' keys that a page showed for each row, so a newer version changes nothing."""

    shown: Mapping[int, str]

    def reach(self, dataset: Dataset) -> int:
        return len(self.shown)

    def write(self, draft: Draft, question: Question) -> int:
        seen = {
            row.number: row for row in Example.objects.filter(dataset=question.dataset, pk__in=self.shown)
        }
        live = stored.waiting(question).filter(number__in=seen)
        rows = [row for row in live if row.cells_json == seen[row.number].cells_json]
        keys = {number: self.shown[row.pk] for number, row in seen.items()}
        return _answer(draft.change, question, rows, keys)


@dataclass(frozen=True)
class AcceptMatching(_Accept):
    """`chosen` has a search that `acceptable` gave. It names one version's predictions."""

    chosen: Matching

    def reach(self, dataset: Dataset) -> int:
        return self.chosen.reach(dataset)

    def write(self, draft: Draft, question: Question) -> int:
        predicted = self.chosen.search.predicted
        assert predicted
        draft.report("Finding the examples")
        rows = self.chosen.select(question.dataset)
        draft.on_publish.append(predicted.require_kept)

        def answer_batch(batch: Batch) -> int:
            some = batch.narrow(rows)
            predictions = Prediction.objects.filter(set=predicted.set, number__in=some.values("number"))
            keys = dict(predictions.values_list("number", "keys"))
            return _answer(batch.change, question, [row for row in some if row.number in keys], keys)

        return draft.in_batches(STEP, answer_batch)


large_changes.JOBS[AcceptMatching] = kinds.JobKind("accept_predictions", AcceptMatching, large_changes.run)


def acceptable(search: Search, predictions: Predicted) -> Search:
    """Narrow a search to the examples for which these predictions give an answer."""
    predicted = search.predicted or predictions
    outcome = "answer" if predicted.outcome == "any" else predicted.outcome
    narrowed = replace(search, predicted=replace(predicted, outcome=outcome))
    return replace(narrowed, numbers=()) if outcome == "cannot_tell" else narrowed


def left_for_checks(question: Question, matches: ExampleQuerySet) -> tuple[int, ...]:
    """The numbers of the matches that the queue is soon to draw at random, and so must stay unanswered.

    Draws from only what was not accepted would be no fair test of a model.
    """
    count = min(question.unanswered // random_draws.ONE_IN, MOST_LEFT_FOR_CHECKS)
    upcoming = random_draws.upcoming([question], stored.waiting(question), count)
    return tuple(matches.filter(number__in=upcoming).values_list("number", flat=True))


def _answer(change: Change, question: Question, rows: Iterable[Example], keys: Mapping[int, str]) -> int:
    """Give each row the labels with the keys under its number, by the names that they have today."""
    book = answers.Reader(question).book
    writer = answering.Writer()
    retired = []
    successors = []
    for row in rows:
        names = [name for pk in decode_keys(keys[row.number]) if (name := book.name(pk))]
        if not names and not question.several:
            continue
        kept = {name: getattr(row, name) for name in ("dataset_id", "number", "cells_json", "written_json")}
        fields = writer.fields({question: names}, Origin.PREDICTED, row)
        successors.append(Example(**kept, **fields, **row.source, added=change.revision))
        retired.append(row.pk)
    Example.objects.filter(pk__in=retired).update(retired=change.revision)
    return len(Example.objects.bulk_create(successors))
