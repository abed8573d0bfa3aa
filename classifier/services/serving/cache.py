"""What this process keeps in memory of the versions that it serves. Nothing else may keep any of it.

A version never changes, so nothing here goes stale until an erasure, which calls `empty_everywhere`.
"""

import contextlib
import threading
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache
from django.conf import settings
from django.db.models import Max

from classifier.models import Version

T = TypeVar("T")


class Stamp(NamedTuple):
    """Identifies a version's contents. `created` tells it from one that had its id before a restore."""

    pk: int
    created: datetime
    generation: int


class _Entry(NamedTuple):
    value: Any
    size: int


_lock = threading.Lock()
_entries: LRUCache[tuple[Stamp, str], _Entry] = LRUCache(settings.CACHE_BYTES, lambda entry: entry.size)
_latest_generation = 0


def stamp_of(version: Version) -> Stamp:
    """The key under which this version's things are kept."""
    return Stamp(version.pk, version.created.replace(tzinfo=None), version.cache_generation)


def fetch(stamp: Stamp, name: str, load: Callable[[], T], size_of: Callable[[T], int]) -> T:
    """One named thing of a version, loaded unless it is kept already. `size_of` gives its bytes.

    The least recently used things make room for it. Threads share it, so it must not be changed.
    """
    with _lock:
        _notice(stamp.generation)
        entry = _entries.get((stamp, name))
    if entry is not None:
        return entry.value
    value = load()
    entry = _Entry(value, size_of(value))
    with _lock, contextlib.suppress(ValueError):  # it is larger than the whole cache
        _entries[stamp, name] = entry
    return value


def kept(stamp: Stamp, name: str) -> Any:
    """One named thing of a version if it is kept already, or else None."""
    with _lock:
        _notice(stamp.generation)
        entry = _entries.get((stamp, name))
    return entry and entry.value


def bytes_kept() -> int:
    """How much this process keeps at the moment."""
    return int(_entries.currsize)


def empty() -> None:
    """Forget all that this process keeps."""
    with _lock:
        _entries.clear()


def empty_everywhere() -> None:
    """Have every process forget all that it keeps, before it next answers with a version.

    Call it in, or after, the transaction that changes what a version stores.
    """
    latest = Version.objects.aggregate(latest=Max("cache_generation", default=0))["latest"]
    Version.objects.update(cache_generation=latest + 1)
    empty()


def _notice(generation: int) -> None:
    global _latest_generation
    if generation > _latest_generation:
        _entries.clear()
        _latest_generation = generation
