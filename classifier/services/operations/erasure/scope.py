"""What one erasure is about: a team, a phrase, and the things that the owner chose to keep."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from classifier.errors import Refusal
from classifier.models import Team
from classifier.services.operations.erasure import stores
from classifier.services.operations.erasure.phrases import Phrase, texts_in
from classifier.services.operations.erasure.stores import Store
from classifier.services.submissions.contents import even_out

IDS_AT_ONCE = 500
_KEY = re.compile(r"[a-z-]{1,30}(:[0-9]{1,18}){1,2}")
_COMPARED_CHARACTERS = 500


@dataclass(frozen=True)
class Scope:
    """`copies` stand for the texts that are the person's although they do not hold the phrase."""

    team: Team
    phrase: Phrase
    kept: frozenset[str] = frozenset()
    copies: frozenset[str] = frozenset()

    def keeps(self, noun: str, *ids: int) -> bool:
        """Tell whether the owner unticked this thing."""
        return key_of(noun, *ids) in self.kept

    @property
    def keeps_a_record(self) -> bool:
        """Whether the owner unticked any example or message."""
        return any(key.startswith((stores.EXAMPLES.noun, stores.MESSAGES.noun)) for key in self.kept)

    def holds_phrase_or_copy(self, value: Any) -> bool:
        """Tell whether a value holds the phrase, or has one of the person's texts as a cell."""
        is_copy = bool(self.copies) and any(as_copy(text) in self.copies for text in texts_in(value))
        return is_copy or self.phrase.is_in(value)

    def ids_in(self, store: Store) -> list[int]:
        """List the ids of the team's rows that hold the person, and are not kept."""
        holds = self.holds_phrase_or_copy if store is stores.SAVED_CALCULATIONS else self.phrase.is_in
        # A download cannot outlast its job.
        nouns = [store.noun, stores.DOWNLOAD] if store is stores.JOBS else [store.noun]
        holding = store.holding(self.team, holds)
        return [pk for pk in holding if not any(self.keeps(noun, pk) for noun in nouns)]


def key_of(noun: str, *ids: int) -> str:
    """Name one thing that an erasure lists.

    >>> key_of("saved calculation", 7)
    'saved-calculation:7'
    """
    return ":".join([noun.lower().replace(" ", "-"), *map(str, ids)])


def checked_keys(keys: Iterable[str]) -> frozenset[str]:
    """Refuse a key that is misspelt, since the thing that it was meant to keep would be erased."""
    nouns = {key_of(noun) for noun in stores.ERASED_NOUNS}
    checked = frozenset(keys)
    for key in checked:
        noun, *ids = key.split(":")
        wanted_ids = 2 if noun == stores.EXAMPLES.noun else 1
        if not _KEY.fullmatch(key) or noun not in nouns or len(ids) != wanted_ids:
            raise Refusal(f"“{key[:60]}” is not the key of anything listed. A key is like message:12.")
    return checked


def as_copy(text: str) -> str:
    """Give the form in which a text is compared with its copies. An export may put ' before a cell."""
    return even_out(text).lstrip("'")[:_COMPARED_CHARACTERS]


def in_batches(ids: Iterable[int]) -> Iterator[list[int]]:
    """Give the ids in order, few enough at a time for one query."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), IDS_AT_ONCE):
        yield ordered[start : start + IDS_AT_ONCE]
