"""Counts of a large inbox, which would slow its pages and so are kept for a few minutes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from django.core.cache import cache

from classifier.models import Classifier

T = TypeVar("T")

LARGE = 5_000
MINUTES_KEPT = 5


class CachedCounts:
    """Keep labels by identity in what is counted, so that a renaming or merging shows at once."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    @cached_property
    def is_large(self) -> bool:
        """Whether the inbox has so many messages that its counts are kept."""
        return self.classifier.submissions.order_by("pk")[LARGE:].exists()

    def get(self, name: str, count: Callable[[], T]) -> T:
        """What `count` gives now or, for a large inbox, what it gave a short while ago."""
        if not self.is_large:
            return count()
        key = f"inbox:{self.classifier.pk}:{self.classifier.created.timestamp()}:{name.replace(' ', '-')}"
        kept: Any = cache.get_or_set(key, count, timeout=MINUTES_KEPT * 60)
        return kept
