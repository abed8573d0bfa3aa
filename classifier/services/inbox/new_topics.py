"""Unfamiliar messages that pile up around the same words, which is how a new subject first shows."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import regex
from django.core.cache import cache
from django.db.models import QuerySet
from django.db.models.functions import Left

from classifier.bayes import familiarity
from classifier.models import Classifier, Example, Submission
from classifier.services.inbox.decisions import OPEN_TRAYS
from classifier.services.submissions import contents

NEWEST = 300
LATEST_ANSWERS = 100
CHARACTERS_READ = 600
LEAST_MESSAGES = 5
LEAST_SHARE = 0.1
MOST_TOPICS = 3
# A phrase must be this many times as common among unfamiliar messages as among familiar texts.
CONTRAST = 5
# A pair of words names a pile in place of one of them if it covers this share of that word's messages.
PAIR_SHARE = 0.7
SECONDS_KEPT = 300

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'[\p{L}\p{M}]+)*")
_ADDRESS = re.compile(r"@|://")


@dataclass(frozen=True)
class NewTopic:
    phrase: str
    size: int


@dataclass(frozen=True)
class UnfamiliarCount:
    unfamiliar: int
    answered: int


def find(classifier: Classifier) -> list[NewTopic]:
    """The phrases that many recent unfamiliar messages share and few familiar ones do, largest first."""
    ids = list(_unfamiliar(classifier).values_list("pk", flat=True))
    if len(ids) < LEAST_MESSAGES:
        return []
    state = repr((classifier.pk, classifier.created, classifier.live_id, ids))
    key = f"new-topics:{hashlib.sha256(state.encode()).hexdigest()}"
    kept: Any = cache.get_or_set(key, lambda: _find(classifier), timeout=SECONDS_KEPT)
    return kept


def count_unfamiliar(classifier: Classifier) -> UnfamiliarCount | None:
    """Count the unfamiliar among the live version's latest answers, if they are many, on whatever subject."""
    latest = classifier.submissions.order_by("-pk").values_list("version", "familiar")[:LATEST_ANSWERS]
    answers = [familiar for version, familiar in latest if version == classifier.live_id]
    found = UnfamiliarCount(answers.count(False), len(answers))
    if not familiarity.are_many(found.unfamiliar, found.answered):
        return None
    return found


def mentioning(classifier: Classifier, phrase: str) -> list[int]:
    """The ids of the messages in a phrase's pile, newest first."""
    wanted = contents.even_out(phrase).replace("-", " ")
    return [pk for pk, text in _beginnings(_unfamiliar(classifier)).items() if wanted in _phrases(text)]


def _unfamiliar(classifier: Classifier) -> QuerySet[Submission]:
    """Those that nobody has dealt with, and that no rule has given a place."""
    unfamiliar = classifier.submissions.filter(familiar=False, tray__in=OPEN_TRAYS, rule_phrase="")
    return unfamiliar.order_by("-pk")[:NEWEST]


def _find(classifier: Classifier) -> list[NewTopic]:
    texts = list(_beginnings(_unfamiliar(classifier)).values())
    unfamiliar = [_phrases(text) for text in texts]
    familiar = _familiar_texts(classifier)
    sizes = _count(unfamiliar)
    usual = _count(familiar)
    least = max(LEAST_MESSAGES, LEAST_SHARE * len(unfamiliar))
    distinctive = {
        phrase
        for phrase, size in sizes.items()
        if size >= least and size / len(unfamiliar) >= CONTRAST * (usual[phrase] + 1) / (len(familiar) + 1)
    }
    topics: list[NewTopic] = []
    unplaced = unfamiliar
    while len(topics) < MOST_TOPICS:
        phrase = _commonest(_count([phrases & distinctive for phrases in unplaced]), least)
        if phrase is None:
            break
        topics.append(NewTopic(_as_usually_spelled(phrase, texts), sizes[phrase]))
        unplaced = [phrases for phrases in unplaced if phrase not in phrases]
    return topics


def _commonest(sizes: Counter[str], least: float) -> str | None:
    """The commonest phrase or, if that is a word which mostly comes beside one other, the pair."""
    ranked = sorted(sizes, key=lambda phrase: (-sizes[phrase], " " in phrase, -len(phrase), phrase))
    if not ranked or sizes[ranked[0]] < least:
        return None
    best = ranked[0]
    for phrase in ranked:
        is_pair_with_it = phrase != best and best in phrase.split(" ")
        if is_pair_with_it and sizes[phrase] >= max(least, PAIR_SHARE * sizes[best]):
            return phrase
    return best


def _familiar_texts(classifier: Classifier) -> list[set[str]]:
    """Recent familiar messages, which share the greetings and signatures, and a spread of examples."""
    recent = classifier.submissions.order_by("-pk").values("pk")[: 4 * NEWEST]
    familiar = Submission.objects.filter(pk__in=recent, familiar=True).order_by("-pk")[:NEWEST]
    texts = [_phrases(text) for text in _beginnings(familiar).values()]
    if (dataset := classifier.dataset) and classifier.question:
        spread = range(1, dataset.last_number + 1, dataset.last_number // NEWEST + 1)
        examples = Example.objects.live(dataset).answered(classifier.question).filter(number__in=spread)
        for example in examples.iterator(chunk_size=20):
            cells = [cell[:CHARACTERS_READ] for cell in example.cells if cell]
            texts.append(_phrases(contents.search_text(cells)))
    return texts


def _as_usually_spelled(phrase: str, texts: list[str]) -> str:
    """A pair of words is one phrase whether a space or a hyphen joins them."""
    spellings = [phrase, phrase.replace(" ", "-")]
    return max(spellings, key=lambda spelling: sum(text.count(spelling) for text in texts))


def _beginnings(messages: QuerySet[Submission]) -> dict[int, str]:
    return dict(messages.values_list("pk", Left("search_text", CHARACTERS_READ)))


def _phrases(text: str) -> set[str]:
    """The words of a search text, and each pair of neighbours. Mail and web addresses have none."""
    phrases: set[str] = set()
    for line in text.split("\n"):
        words = _WORD.findall(" ".join(part for part in line.split(" ") if not _ADDRESS.search(part)))
        phrases.update(words, map(" ".join, pairwise(words)))
    return phrases


def _count(texts: list[set[str]]) -> Counter[str]:
    return Counter(phrase for phrases in texts for phrase in phrases)
