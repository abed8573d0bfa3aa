"""Which version of a model answers, and with what threshold. One small query says so."""

import copy
import json
from dataclasses import dataclass, replace
from typing import Any

from django.db import connection

from classifier.columns import Column
from classifier.errors import Refusal
from classifier.models import Classifier, Stage, Version
from classifier.services.serving import cache, thresholds

# The ORM takes longer to write this than the whole calculation takes.
_LIVE = """
    SELECT model.name, model.threshold, live.id, live.created, live.cache_generation
    FROM classifier_classifier model LEFT JOIN classifier_version live ON live.id = model.live_id
"""
_BY_NAME = f"{_LIVE} WHERE model.team_id = %s AND model.name = %s AND model.stage = '{Stage.READY}'"
_BY_ID = f"{_LIVE} WHERE model.id = %s"
_BYTES_PER_JSON_CHARACTER = 25  # a model's totals as Python objects, both as JSON and as a `bayes.Model`

Answer = dict[str, Any]


@dataclass(frozen=True)
class Live:
    """A model as it answers at this moment, or as it would with an older version."""

    name: str
    threshold: float
    version: Version

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the live version takes."""
        return self.version.model.columns

    def signed(self, answer: Answer) -> Answer:
        """The answer, headed by the model and version that gave it."""
        return {"model": self.name, "version": self.version.number} | answer


def live(team_id: int, name: str) -> Live | None:
    """The team's model of this name, or None if it has none. Refuses one with no live version.

    Threads share the version, so it must not be changed.
    """
    return _look_up(_BY_NAME, [team_id, name])


def live_model(classifier: Classifier) -> Live:
    """This model as it answers now, however long ago it was fetched. Refuses one with no live version."""
    found = _look_up(_BY_ID, [classifier.pk])
    if found is None:
        raise Refusal(f"The model “{classifier}” has been deleted.")
    return replace(found, version=_own_copy(found.version, classifier))


def numbered(classifier: Classifier, number: int) -> Live | None:
    """The model as it would answer if this version were live, or None if it has no such version."""
    row = classifier.versions.ready().only("classifier", "created", "cache_generation", "pruned")
    found = row.filter(number=number).first()
    if found is None:
        return None
    version = _own_copy(_version(cache.stamp_of(found)), classifier)
    version.pruned = found.pruned
    return Live(classifier.name, thresholds.threshold_of(classifier, version), version)


def _look_up(query: str, params: list[Any]) -> Live | None:
    with connection.cursor() as cursor:
        cursor.execute(query, params)
        row = cursor.fetchone()
    if row is None:
        return None
    name, threshold, pk, created, generation = row
    if pk is None:
        raise Refusal(f"“{name}” has no live version. Train it first.")
    return Live(name, threshold, _version(cache.Stamp(pk, created.replace(tzinfo=None), generation)))


def _version(stamp: cache.Stamp) -> Version:
    """The version with its parsed totals, which each process reads once."""

    def load() -> Version:
        version = Version.objects.defer("telling").get(pk=stamp.pk)
        version.model  # noqa: B018 (parsed before it is copied)
        return version

    def size_of(version: Version) -> int:
        return _BYTES_PER_JSON_CHARACTER * len(json.dumps(version.model_json))

    return cache.fetch(stamp, "version", load, size_of)


def _own_copy(shared: Version, classifier: Classifier) -> Version:
    version = copy.copy(shared)
    version.classifier = classifier
    return version
