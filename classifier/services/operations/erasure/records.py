"""Finding the examples and messages that hold a person. A message and its example count as one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from classifier.models import Change, Example, Submission, Version
from classifier.services.operations.erasure import stores
from classifier.services.operations.erasure.scope import Scope, as_copy, in_batches

Numbers = dict[int, set[int]]


@dataclass(frozen=True)
class Records:
    """The examples' numbers by their dataset's id, the messages' ids, and the ids of the messages' models."""

    examples: Numbers
    messages: set[int]
    inboxes: set[int]


def holding(scope: Scope) -> Records:
    """Find the examples and messages to erase. Keeping either of a pair keeps both."""
    examples = _examples_holding(scope)
    messages = set(stores.MESSAGES.holding(scope.team, scope.phrase.is_in)) | _with_original_holding(scope)
    for dataset_id, numbers in examples_made_from(messages).items():
        examples[dataset_id] |= numbers
    messages |= _sources_of(examples)

    kept_messages = {pk for pk in messages if scope.keeps(stores.MESSAGES.noun, pk)}
    kept = examples_made_from(kept_messages)
    for dataset_id, numbers in examples.items():
        kept[dataset_id] |= {each for each in numbers if scope.keeps(stores.EXAMPLES.noun, dataset_id, each)}
        numbers -= kept[dataset_id]
    messages -= kept_messages | _sources_of(kept)

    inboxes: set[int] = set()
    for ids in in_batches(messages):
        inboxes.update(Submission.objects.filter(pk__in=ids).values_list("classifier", flat=True))
    return Records({pk: numbers for pk, numbers in examples.items() if numbers}, messages, inboxes)


def with_copies(scope: Scope, found: Records) -> Scope:
    """Widen the scope to the texts that were found only by their sender, or by another revision."""
    without_phrase = (cells for cells in _cells_of(found) if not scope.phrase.is_in(cells))
    longest = (max(filter(None, cells), key=len, default="") for cells in without_phrase)
    return replace(scope, copies=frozenset(filter(None, map(as_copy, longest))))


def examples_made_from(message_ids: Iterable[int]) -> Numbers:
    """Give the numbers of the examples that these messages became, by their dataset's id."""
    examples: Numbers = defaultdict(set)
    for ids in in_batches(message_ids):
        messages = Submission.objects.filter(pk__in=ids, classifier__dataset__isnull=False)
        for dataset_id, number in messages.values_list("classifier__dataset", "example_number"):
            if number is not None:
                examples[dataset_id].add(number)
    return examples


def versions_that_learnt(dataset_id: int, numbers: Collection[int]) -> list[Version]:
    """List the versions, finished or not, that were trained on any of these examples."""
    versions = Version.objects.filter(classifier__dataset=dataset_id).select_related("classifier__dataset")
    return [
        version
        for version in versions.defer("model_json", "telling").order_by("classifier", "number")
        if _has_learnt(version, numbers)
    ]


def _has_learnt(version: Version, numbers: Collection[int]) -> bool:
    """One that learnt from unlabelled examples is taken to have read them all."""
    read = version.examples_then() if version.pile_size else version.training_examples()
    return any(read.filter(number__in=some).exists() for some in in_batches(numbers))


def _examples_holding(scope: Scope) -> Numbers:
    """The rows of an unfinished import are not yet examples. They go if its upload does."""
    rows_holding = stores.EXAMPLES.holding(scope.team, scope.phrase.is_in)
    open_changes = Change.objects.filter(dataset__team=scope.team, is_open=True)
    unfinished = set(open_changes.values_list("dataset", "revision"))
    examples: Numbers = defaultdict(set)
    for ids in in_batches(rows_holding):
        rows = Example.objects.filter(pk__in=ids).values_list("dataset", "number", "added")
        for dataset_id, number, added in rows:
            if (dataset_id, added) not in unfinished:
                examples[dataset_id].add(number)
    return examples


def _with_original_holding(scope: Scope) -> set[int]:
    messages: set[int] = set()
    for ids in in_batches(stores.ORIGINALS.holding(scope.team, scope.phrase.is_in)):
        messages.update(Submission.objects.filter(original__in=ids).values_list("pk", flat=True))
    return messages


def _sources_of(examples: Numbers) -> set[int]:
    sources: set[int] = set()
    for dataset_id, numbers in examples.items():
        for some in in_batches(numbers):
            messages = Submission.objects.filter(classifier__dataset=dataset_id, example_number__in=some)
            sources.update(messages.values_list("pk", flat=True))
    return sources


def _cells_of(found: Records) -> Iterator[list[str | None]]:
    for dataset_id, numbers in found.examples.items():
        for some in in_batches(numbers):
            for row in Example.objects.filter(dataset=dataset_id, number__in=some):
                yield list(row.written)
    for ids in in_batches(found.messages):
        for fields in Submission.objects.filter(pk__in=ids).values_list("fields", flat=True):
            yield list(fields.values())
