"""Finding everything in a team that holds a phrase. Nothing here changes anything."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from django.urls import reverse
from django.utils.text import capfirst

from classifier import bayes
from classifier.models import Classifier, Dataset, Example, Stage, Submission, Team, Version
from classifier.services.data import revisions
from classifier.services.operations.erasure import stores
from classifier.services.operations.erasure.phrases import Phrase
from classifier.services.operations.erasure.stores import Store

IDS_AT_ONCE = 500
MOST_SHOWN = 100


@dataclass(frozen=True)
class Holding:
    """One thing that holds the phrase. `address` is its page, or "" if it has none."""

    title: str
    excerpt: str
    address: str


@dataclass(frozen=True)
class Found:
    """The things of one sort. `shown` may have only the first of them."""

    noun: str
    count: int
    shown: list[Holding]

    @property
    def title(self) -> str:
        """How many were found, and of what."""
        return revisions.counted(self.count, self.noun)


@dataclass(frozen=True)
class Findings:
    """What an erasure would do. `left` is what it would not change, and `uploaded` likewise."""

    erased: list[Found]
    versions: list[Version]
    left: list[Found]
    uploaded: list[Classifier]

    @property
    def retrained(self) -> list[Classifier]:
        """The models whose live version would lose its counts."""
        return [version.classifier for version in self.versions if version.classifier.live_id == version.pk]


@dataclass(frozen=True)
class Records:
    """The numbers of the examples to erase, by their dataset's id, and the ids of the messages."""

    examples: dict[int, set[int]]
    messages: set[int]


def search(team: Team, phrase: Phrase, most_shown: int | None = MOST_SHOWN) -> Findings:
    """Say what erasing the phrase would remove, and what it would leave."""

    def searched(store: Store) -> Found:
        return _found(store, team, phrase, store.holding(team, phrase), most_shown)

    records = records_holding(team, phrase)
    erased = [
        _found_examples(records, phrase, most_shown),
        _found(stores.MESSAGES, team, phrase, records.messages, most_shown),
        *map(searched, (*stores.DELETED, *stores.BLANKED)),
    ]
    versions = [
        version
        for dataset_id, numbers in records.examples.items()
        for version in versions_that_learnt(dataset_id, numbers)
        if version.stage == Stage.READY and not version.pruned
    ]
    left = map(searched, stores.SHOWN_ONLY)
    return Findings(
        erased=[found for found in erased if found.count],
        versions=versions,
        left=[found for found in left if found.count],
        uploaded=_uploaded_models_that_know(team, phrase),
    )


def records_holding(team: Team, phrase: Phrase) -> Records:
    """Find the examples and messages that hold the phrase. A message and its example count as one."""
    examples: dict[int, set[int]] = defaultdict(set)
    for ids in in_batches(stores.EXAMPLES.holding(team, phrase)):
        for dataset_id, number in Example.objects.filter(pk__in=ids).values_list("dataset", "number"):
            examples[dataset_id].add(number)
    messages = set(stores.MESSAGES.holding(team, phrase))
    for ids in in_batches(messages):
        for dataset_id, numbers in examples_made_from(ids).items():
            examples[dataset_id] |= numbers
    for dataset_id, numbers in examples.items():
        for some in in_batches(numbers):
            sources = Submission.objects.filter(classifier__dataset=dataset_id, example_number__in=some)
            messages.update(sources.values_list("pk", flat=True))
    return Records(dict(examples), messages)


def examples_made_from(message_ids: list[int]) -> dict[int, set[int]]:
    """Give the numbers of the examples that these messages became, by their dataset's id."""
    messages = Submission.objects.filter(pk__in=message_ids, classifier__dataset__isnull=False)
    examples: dict[int, set[int]] = defaultdict(set)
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
        if any(version.training_examples().filter(number__in=some).exists() for some in in_batches(numbers))
    ]


def in_batches(ids: Iterable[int]) -> Iterator[list[int]]:
    """Give the ids in order, few enough at a time for one query."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), IDS_AT_ONCE):
        yield ordered[start : start + IDS_AT_ONCE]


def _found_examples(records: Records, phrase: Phrase, most_shown: int | None) -> Found:
    datasets = Dataset.objects.filter(pk__in=records.examples)
    places = [(dataset, number) for dataset in datasets for number in sorted(records.examples[dataset.pk])]
    shown = []
    for dataset, number in places[:most_shown]:
        rows = Example.objects.filter(dataset=dataset, number=number).order_by("-added")
        excerpt = phrase.excerpt([(row.written, row.cells) for row in rows])
        address = reverse("example", args=[dataset.pk, number])
        shown.append(Holding(f"Example {number} of {dataset}", excerpt, address))
    return Found(stores.EXAMPLES.noun, len(places), shown)


def _found(store: Store, team: Team, phrase: Phrase, ids: Collection[int], most_shown: int | None) -> Found:
    shown = []
    for some in in_batches(sorted(ids)[:most_shown]):
        rows = store.rows(team).filter(pk__in=some)
        texts = dict(store.texts(rows))
        for row in rows.filter(pk__in=texts):
            title = f"{capfirst(store.noun)} {row.pk}"
            address = row.get_absolute_url() if hasattr(row, "get_absolute_url") else ""
            shown.append(Holding(title, phrase.excerpt(texts[row.pk]), address))
    return Found(store.noun, len(ids), shown)


def _uploaded_models_that_know(team: Team, phrase: Phrase) -> list[Classifier]:
    """Such a model has no examples to search, so all that can be said is that it has each of the words."""
    words = set(bayes.split(phrase.text))
    models = set()
    for version in Version.objects.ready().filter(classifier__team=team, classifier__dataset=None):
        known = set(version.word_counts.filter(word__in=words).values_list("word", flat=True))
        if (words and known == words) or version.word_counts.filter(word__icontains=phrase.text).exists():
            models.add(version.classifier)
    return sorted(models, key=str)
