"""Finding everything in a team that holds a phrase. Nothing here changes anything."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.urls import reverse
from django.utils.text import capfirst

from classifier import bayes
from classifier.models import Classifier, Dataset, Example, Stage, Team, Version
from classifier.services.data import revisions
from classifier.services.operations.erasure import files, records, stores
from classifier.services.operations.erasure.files import HoldingFile
from classifier.services.operations.erasure.phrases import Phrase
from classifier.services.operations.erasure.records import Records
from classifier.services.operations.erasure.scope import Scope, checked_keys, in_batches, key_of
from classifier.services.operations.erasure.stores import Store

MOST_SHOWN = 100


@dataclass(frozen=True)
class Holding:
    """One thing that holds the phrase. `address` is its page, or "" if it has none.

    An owner who names its `key` keeps it out of the erasure.
    """

    key: str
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
    def keys(self) -> list[str]:
        """The keys of the things to erase that are shown."""
        return [holding.key for found in self.erased for holding in found.shown]

    @property
    def retrained(self) -> list[Classifier]:
        """The models whose live version would lose its counts."""
        return [version.classifier for version in self.versions if version.classifier.live_id == version.pk]


def search(
    team: Team, phrase: Phrase, most_shown: int | None = MOST_SHOWN, kept: Iterable[str] = ()
) -> Findings:
    """Say what erasing the phrase would remove, and what it would leave."""
    scope = Scope(team, phrase, checked_keys(kept))
    found = records.holding(scope)
    scope = records.with_copies(scope, found)

    def searched(store: Store) -> Found:
        return _found(store, scope, scope.ids_in(store), most_shown)

    erased = [
        _found_examples(found, phrase, most_shown),
        _found(stores.MESSAGES, scope, found.messages, most_shown),
        _found_files(stores.UPLOAD, files.uploads_holding(scope), most_shown),
        _found_files(stores.DOWNLOAD, files.downloads_holding(scope, found), most_shown),
        *map(searched, (*stores.DELETED, *stores.BLANKED)),
    ]
    versions = [
        version
        for dataset_id, numbers in found.examples.items()
        for version in records.versions_that_learnt(dataset_id, numbers)
        if version.stage == Stage.READY and not version.pruned
    ]
    left = map(searched, stores.SHOWN_ONLY)
    return Findings(
        erased=[each for each in erased if each.count],
        versions=versions,
        left=[each for each in left if each.count],
        uploaded=_uploaded_models_that_know(team, phrase),
    )


def _found_examples(found: Records, phrase: Phrase, most_shown: int | None) -> Found:
    datasets = Dataset.objects.filter(pk__in=found.examples)
    places = [(dataset, number) for dataset in datasets for number in sorted(found.examples[dataset.pk])]
    shown = []
    for dataset, number in places[:most_shown]:
        rows = Example.objects.filter(dataset=dataset, number=number).order_by("-added")
        excerpt = phrase.excerpt([(row.written, row.sender) for row in rows])
        key = key_of(stores.EXAMPLES.noun, dataset.pk, number)
        address = reverse("example", args=[dataset.pk, number])
        shown.append(Holding(key, f"Example {number} of {dataset}", excerpt, address))
    return Found(stores.EXAMPLES.noun, len(places), shown)


def _found_files(noun: str, holding: list[HoldingFile], most_shown: int | None) -> Found:
    shown = [Holding(key_of(noun, each.pk), each.name, each.excerpt, "") for each in holding[:most_shown]]
    return Found(noun, len(holding), shown)


def _found(store: Store, scope: Scope, ids: Collection[int], most_shown: int | None) -> Found:
    shown = []
    for some in in_batches(sorted(ids)[:most_shown]):
        rows = store.rows(scope.team).filter(pk__in=some)
        texts = dict(store.texts(rows))
        for row in rows.filter(pk__in=texts):
            if store is stores.MESSAGES and not scope.phrase.is_in(texts[row.pk]):
                texts[row.pk] = [texts[row.pk], _texts_of_original(scope.team, row.pk)]
            title = f"{capfirst(store.noun)} {row.pk}"
            address = row.get_absolute_url() if hasattr(row, "get_absolute_url") else ""
            shown.append(
                Holding(key_of(store.noun, row.pk), title, scope.phrase.excerpt(texts[row.pk]), address)
            )
    return Found(store.noun, len(ids), shown)


def _texts_of_original(team: Team, submission_id: int) -> list[object]:
    rows = stores.ORIGINALS.rows(team).filter(submission=submission_id)
    return [texts for _, texts in stores.ORIGINALS.texts(rows)]


def _uploaded_models_that_know(team: Team, phrase: Phrase) -> list[Classifier]:
    """Such a model has no examples to search, so all that can be said is that it has each of the words."""
    words = set(bayes.split(phrase.text))
    models = set()
    for version in Version.objects.ready().filter(classifier__team=team, classifier__dataset=None):
        known = set(version.word_counts.filter(word__in=words).values_list("word", flat=True))
        longer = version.word_counts.filter(word__icontains=phrase.text).values_list("word", flat=True)
        if (words and known == words) or phrase.is_in(list(longer)):
            models.add(version.classifier)
    return sorted(models, key=str)
